---
- name: Start a sandbox with nodes of its own
  hosts: localhost
  gather_facts: false
  roles:
    - role: headroom.k8s.sandbox
      sandbox_nodes:
        - {count: 2, cpu: 2, memory: 4Gi}
        - {prefix: gpu, resources: {nvidia.com/gpu: 4}}
      sandbox_dir: "{{ lookup('ansible.builtin.env', 'MOLECULE_EPHEMERAL_DIRECTORY') }}/sandbox"
