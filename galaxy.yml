---
namespace: headroom
name: k8s
version: 0.1.0
readme: README.md
authors:
  - The headroom.k8s maintainers
description: Which tenant, why, and what to change on a shared Kubernetes cluster, with evidence.
license:
  - GPL-3.0-or-later
tags: [cloud, infrastructure, monitoring, kubernetes, capacity, finops]
repository: https://example.org/headroom/k8s
dependencies:
  kubernetes.core: ">=6.2.0,<7.0.0"
build_ignore:
  - ".*"
  - "*.tar.gz"
  - "*/__pycache__"
  - Makefile
  - ansible.cfg
  - benchmarks
  - build
  - demo
  - docs/*.png
  - evidence
  - molecule
  - pyproject.toml
  - report
  - requirements-dev.txt
  - tests
  - tools
  - "*.json"
  - "*kubeconfig*"
