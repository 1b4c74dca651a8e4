---
- name: Observe the lab
  headroom.k8s.capture:
    lab: "{{ __lab_name }}"
    lab_dir: "{{ __lab_dir }}"
    kubeconfig: "{{ lab_plan.kubeconfig }}"
    observe: true
  register: lab_observation
  when: lab_plan.observe

- name: Grade the chosen steps
  headroom.k8s.grade:
    lab: "{{ __lab_name }}"
    step: "{{ lab_plan.graded }}"
    lab_dir: "{{ __lab_dir }}"
    kubeconfig: "{{ lab_plan.kubeconfig }}"
    junit: "{{ lab_junit | default('') | headroom.k8s.user_path(subfolder_before_file=__headroom_host) or omit }}"
  register: lab_grade
  when: lab_plan.graded | length > 0

- name: Show the result
  headroom.k8s.show:
    lines: "{{ lab_plan.lines + lab_observation.lines | default([]) + lab_grade.lines | default([]) }}"

- name: Show the class
  headroom.k8s.show:
    lines: >-
      {{ ansible_play_hosts_all
         | zip(ansible_play_hosts_all | map('extract', hostvars) | map(attribute='lab_grade.summary', default='not graded.'))
         | map('join', ': ') | list }}
  when: ansible_play_hosts_all | length > 1 and inventory_hostname == ansible_play_hosts | last and lab_plan.graded | length > 0

# Skipped steps alone fail only a run that was asked to judge.
- name: Fail unless the steps passed
  ansible.builtin.fail:
    msg: "{{ lab_grade.summary }}"
  when:
    - lab_grade is not skipped and not lab_grade.passed
    - "'fail' in lab_grade.steps.values() or lab_mode | default('solve') == 'grade'"
