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
        sandbox_dir: "{{ molecule_ephemeral_directory }}/sandbox"
        sandbox_state: absent
  playbooks:
    cleanup: ../../playbooks/sandbox.yml
scenario:
  test_sequence: [converge, verify, cleanup]
