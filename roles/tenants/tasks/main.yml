---
- name: Apply the list, or only show the effect if it changes an existing namespace
  ansible.builtin.import_tasks: apply.yml
  vars:
    __tenants_hold: true

# An import, when skipped, would overwrite the registered result.
- name: Make the changes that were shown
  ansible.builtin.include_tasks: apply.yml
  vars:
    __tenants_hold: false
  when: headroom_tenants_result.held
