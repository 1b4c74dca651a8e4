---
- name: Require an image that is pinned by digest
  ansible.builtin.assert:
    that: ledger_incident_image is regex('^[^@ ]+@sha256:[0-9a-f]{64}$')
    fail_msg: ledger_incident_image must be pinned by digest, as NAME@sha256:DIGEST.
    quiet: true

- name: Write the manifest
  ansible.builtin.template:
    src: deployment.yaml.j2
    dest: "{{ __ledger_incident_dest }}"
    mode: "0644"
  when: ledger_incident_dest | length > 0 and ledger_incident_state == 'present'

- name: Make the Deployment {{ ledger_incident_state }}
  kubernetes.core.k8s:
    kubeconfig: "{{ headroom_kubeconfig | default('') | headroom.k8s.user_path or omit }}"
    context: "{{ headroom_context | default(omit, true) }}"
    state: "{{ ledger_incident_state }}"
    definition: "{{ lookup('ansible.builtin.template', 'deployment.yaml.j2') | from_yaml }}"
    apply: "{{ ledger_incident_state == 'present' }}"
  when: ledger_incident_apply | bool
