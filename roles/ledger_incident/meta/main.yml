---
galaxy_info:
  author: The headroom.k8s maintainers
  description: Stage a Deployment whose node selector matches no node.
  license: GPL-3.0-or-later
  min_ansible_version: "2.17"
  platforms:
    - name: GenericLinux
      versions: [all]
