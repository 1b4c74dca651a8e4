---
- name: Label one node {{ headroom_triage.selector_key ~ '=' ~ headroom_triage.selector_value }}
  headroom.k8s.recover:
    kubeconfig: "{{ lab_plan.kubeconfig }}"
    namespace: tenant-red
    kind: Deployment
    name: ledger
    remedy: label_nodes
    apply: true
  environment: "{{ lab_plan.environment }}"
  when: __lab_step.solve and __lab_step.objects_missing

- name: Wait for the pods and judge the recovery
  ansible.builtin.import_tasks: ../lab/step.yml
