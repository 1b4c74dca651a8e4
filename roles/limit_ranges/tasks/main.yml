---
- name: Apply only this part of the tenant list
  ansible.builtin.import_role:
    name: headroom.k8s.tenants
    rolespec_validate: false
  vars:
    __tenants_manage: [limit_ranges]
