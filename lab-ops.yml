---
- name: Run the ops lab
  ansible.builtin.import_playbook: playbooks/lab_ops.yml
