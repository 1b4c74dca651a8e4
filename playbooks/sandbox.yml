---
- name: Start, stop or remove a sandbox
  hosts: localhost
  connection: local
  gather_facts: false
  vars:
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
  roles:
    - headroom.k8s.sandbox
