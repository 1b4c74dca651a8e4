---
- name: Stage an incident for every admission and scheduling cause
  hosts: localhost
  gather_facts: false
  vars_files:
    - vars/incidents.yml
  module_defaults:
    group/headroom.k8s.k8s:
      kubeconfig: "{{ sandbox_dir }}/kubeconfig"
  tasks:
    - name: Start the sandbox
      headroom.k8s.sandbox:
        dir: "{{ sandbox_dir }}"
        nodes: "{{ gallery_nodes }}"

    - name: Create the namespaces and their policies
      kubernetes.core.k8s:
        template: objects.yml.j2

    - name: Wait until the quotas are enforced
      kubernetes.core.k8s_info:
        kind: ResourceQuota
      register: quotas
      until: quotas.resources | rejectattr('status.used', 'defined') | length == 0
      retries: 60
      delay: 1

    - name: Create the workloads
      kubernetes.core.k8s:
        template: workloads.yml.j2
