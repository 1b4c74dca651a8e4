---
- name: Use the sandbox with kubernetes.core, then remove it
  hosts: localhost
  gather_facts: false
  vars:
    sandbox_dir: "{{ lookup('ansible.builtin.env', 'MOLECULE_EPHEMERAL_DIRECTORY') }}/sandbox"
  tasks:
    - name: Run a pod that needs a GPU
      kubernetes.core.k8s:
        kubeconfig: "{{ sandbox_dir }}/kubeconfig"
        wait: true
        wait_sleep: 1
        definition:
          apiVersion: v1
          kind: Pod
          metadata: {name: trainer, namespace: default}
          spec:
            containers:
              - {name: trainer, image: trainer, resources: {limits: {nvidia.com/gpu: 1}}}
      register: trainer

    - name: Remove the sandbox
      ansible.builtin.import_role:
        name: headroom.k8s.sandbox
      vars:
        sandbox_state: absent

    - name: Check where the pod ran, and that the folder is gone
      ansible.builtin.assert:
        that:
          - trainer.result.spec.nodeName == 'gpu-1'
          - sandbox_dir is not exists
