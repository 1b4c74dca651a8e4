---
argument_specs:
  main:
    short_description: Stage a Deployment whose node selector matches no node
    version_added: 0.1.0
    author: The headroom.k8s maintainers
    description:
      - A harmless incident for drills. Its pods only sleep, pass the C(restricted) Pod Security level, and stay Pending
        until a node has the selected labels.
      - The namespace must exist.
    options:
      ledger_incident_name:
        description: The Deployment's name, and the value of its pods' C(app) label.
        type: str
        default: ledger
      ledger_incident_namespace:
        description: Its namespace.
        type: str
        default: tenant-red
      ledger_incident_replicas:
        description: How many pods it asks for.
        type: int
        default: 3
      ledger_incident_node_selector:
        description: The labels that a node must have.
        type: dict
        default: {platform.labhub.io/pool: gpu}
      ledger_incident_requests:
        description: Each pod's requests.
        type: dict
        default: {cpu: 500m, memory: 512Mi}
      ledger_incident_limits:
        description: Each pod's limits. They equal the requests unless given, so no default limit can refuse the pod.
        type: dict
      ledger_incident_image:
        description: An image that has C(sleep), pinned by digest. The default is a busybox.
        type: str
      ledger_incident_image_pull_policy:
        description: Its pull policy.
        type: str
        choices: [Always, IfNotPresent, Never]
        default: Always
      ledger_incident_state:
        description: V(absent) deletes the Deployment.
        type: str
        choices: [present, absent]
        default: present
      ledger_incident_apply:
        description: With V(false), the cluster is not contacted.
        type: bool
        default: true
      ledger_incident_dest:
        description: Also write the manifest to this file, in a folder that exists.
        type: str
        default: ""
      headroom_kubeconfig:
        description: The cluster's kubeconfig. Without it, kubernetes.core's usual credentials apply.
        type: raw
      headroom_context:
        description: A context in it.
        type: str
    examples: |
      - name: Stage five pods that want a disk which no node has
        ansible.builtin.import_role:
          name: headroom.k8s.ledger_incident
        vars:
          ledger_incident_name: billing
          ledger_incident_namespace: default
          ledger_incident_replicas: 5
          ledger_incident_node_selector: {example.org/disk: nvme}
