---
- name: Check the input and send the request of step {{ __lab_step_name }}
  headroom.k8s.act:
    lab: "{{ __lab_name }}"
    step: "{{ __lab_step_name }}"
    lab_dir: "{{ __lab_dir }}"
    kubeconfig: "{{ lab_plan.kubeconfig }}"
    solve: "{{ __lab_step.solve }}"
    timeout: "{{ __lab_timeout }}"
  when: __lab_step.act

- name: Count and record the result of step {{ __lab_step_name }}
  headroom.k8s.collect:
    lab: "{{ __lab_name }}"
    step: "{{ __lab_step_name }}"
    lab_dir: "{{ __lab_dir }}"
    kubeconfig: "{{ lab_plan.kubeconfig }}"
    solve: "{{ __lab_step.solve }}"
    must_pass: true
    timeout: "{{ __lab_timeout }}"
  when: lab_plan.recorder == 'collect'

- name: Wait for and record the state of step {{ __lab_step_name }}
  headroom.k8s.capture:
    lab: "{{ __lab_name }}"
    step: "{{ __lab_step_name }}"
    lab_dir: "{{ __lab_dir }}"
    kubeconfig: "{{ lab_plan.kubeconfig }}"
    solve: "{{ __lab_step.solve }}"
    must_pass: true
    timeout: "{{ __lab_timeout }}"
  when: lab_plan.recorder == 'capture'
