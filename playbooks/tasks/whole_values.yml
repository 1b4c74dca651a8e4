---
# Ansible cuts `-e name=a b` at the space, and keeps the rest in _raw_params.
- name: Refuse a value that was cut at a space
  ansible.builtin.fail:
    msg: >-
      Ansible cut an -e value at a space, which left over: {{ _raw_params }}.
      Give such a value as JSON: -e '{"NAME": "my folder"}'
  when: _raw_params is defined
