---
platforms:
  - name: localhost
provisioner:
  name: ansible
  inventory:
    host_vars:
      localhost:
        ansible_connection: local
        ansible_python_interpreter: "{{ ansible_playbook_python }}"
        sandbox_state: absent
        lab_dir: "{{ molecule_ephemeral_directory }}/evidence"
        sandbox_dir: "{{ molecule_ephemeral_directory }}/sandbox"
  playbooks:
    converge: ../../playbooks/lab_scaling.yml
    cleanup: ../../playbooks/sandbox.yml
scenario:
  test_sequence: [converge, idempotence, verify, cleanup]
