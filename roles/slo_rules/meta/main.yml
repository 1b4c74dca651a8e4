---
galaxy_info:
  author: The headroom.k8s maintainers
  description: Generate, test and deploy Prometheus alerts for SLOs and tenants.
  license: GPL-3.0-or-later
  min_ansible_version: "2.17"
  platforms:
    - name: GenericLinux
      versions: [all]
