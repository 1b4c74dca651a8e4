---
galaxy_info:
  author: The headroom.k8s maintainers
  description: Make a cluster match a list of tenants.
  license: GPL-3.0-or-later
  min_ansible_version: "2.17"
  platforms:
    - name: GenericLinux
      versions: [all]
