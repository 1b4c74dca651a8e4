---
- name: Start, stop or remove a sandbox
  hosts: localhost
  connection: local
  gather_facts: false
  vars:
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
  pre_tasks:
    - name: Check the command line
      ansible.builtin.import_tasks: tasks/whole_values.yml
  roles:
    - headroom.k8s.sandbox
