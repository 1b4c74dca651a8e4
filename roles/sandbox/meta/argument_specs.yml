---
argument_specs:
  main:
    short_description: Run a real Kubernetes control plane with virtual nodes
    version_added: 0.1.0
    author: The headroom.k8s maintainers
    description:
      - Starts, stops or removes a sandbox with M(headroom.k8s.sandbox), and prints how to use it.
      - The module's result is left in C(sandbox_result).
    options:
      sandbox_dir:
        description: The sandbox's own folder. Empty means C(headroom/sandboxes/default) in the user's state folder.
        type: str
        default: ""
      sandbox_state:
        description: V(stopped) keeps the cluster's objects for the next start. V(absent) deletes them.
        type: str
        choices: [started, stopped, absent]
        default: started
      sandbox_bin_dir:
        description: A folder with the control plane's programs and kubectl, to use in place of a download.
        type: str
        default: ""
      sandbox_all:
        description: With O(sandbox_state=stopped), stop every sandbox that this user started.
        type: bool
        default: false
      sandbox_nodes:
        description: Groups of virtual nodes, as the module's C(nodes). When omitted, a new sandbox gets three.
        type: list
        elements: dict
    examples: |
      - name: Start a sandbox with five small nodes
        ansible.builtin.import_role:
          name: headroom.k8s.sandbox
        vars:
          sandbox_dir: ~/sandboxes/small
          sandbox_nodes:
            - {count: 5, cpu: 2, memory: 4Gi}
