---
- name: Write the ledger's manifest
  ansible.builtin.include_role:
    name: headroom.k8s.ledger_incident
  vars:
    ledger_incident_dest: "{{ __lab_dir }}/ledger.yaml"
    ledger_incident_apply: false
    ledger_incident_image: "{{ lab_plan.image.name }}"
    ledger_incident_image_pull_policy: "{{ lab_plan.image.pull_policy }}"
  when: __lab_step.solve and __lab_step.objects_missing and (__lab_dir ~ '/ledger.yaml') is not exists

- name: Apply it and judge it
  ansible.builtin.import_tasks: ../lab/step.yml
