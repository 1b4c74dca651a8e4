---
- name: Make the sandbox {{ sandbox_state }}
  headroom.k8s.sandbox:
    dir: "{{ __sandbox_dir or omit }}"
    state: "{{ sandbox_state }}"
    bin_dir: "{{ __sandbox_bin_dir or omit }}"
    all: "{{ sandbox_all }}"
    nodes: "{{ sandbox_nodes | default(omit) }}"
  register: sandbox_result

- name: Show the sandbox
  headroom.k8s.show:
    lines: "{{ sandbox_result.lines }}"
