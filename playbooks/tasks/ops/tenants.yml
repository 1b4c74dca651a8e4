---
- name: Create the tenants' namespaces
  when: __lab_step.solve and __lab_step.objects_missing
  environment: "{{ lab_plan.environment }}"
  block:
    - name: Declare three tenants
      ansible.builtin.include_role:
        name: headroom.k8s.tenants
      vars:
        headroom_kubeconfig: "{{ lab_plan.kubeconfig }}"
        headroom_tenants:
          - name: red
          - name: green
          - name: gold

- name: Count them
  ansible.builtin.import_tasks: ../lab/step.yml
