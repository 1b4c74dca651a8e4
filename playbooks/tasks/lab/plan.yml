---
- name: Check the command line
  ansible.builtin.import_tasks: ../whole_values.yml

- name: Reach the lab's cluster and choose the steps
  headroom.k8s.lab_plan:
    lab: "{{ __lab_name }}"
    lab_dir: "{{ __lab_dir }}"
    mode: "{{ lab_mode | default('solve') }}"
    tags: "{{ ansible_run_tags | list }}"
    skip_tags: "{{ ansible_skip_tags | list }}"
    kubeconfig: "{{ lab_kubeconfig | default('') | headroom.k8s.user_path or omit }}"
    sandbox_dir: "{{ sandbox_dir | default('') | headroom.k8s.user_path or omit }}"
    sandbox_name: "{{ '' if __lab_sandbox_is_own else __headroom_host }}"
    sandbox_bin_dir: "{{ sandbox_bin_dir | default('') | headroom.k8s.user_path or omit }}"
    reset: "{{ lab_reset | default(false) }}"
    state: "{{ lab_state | default('present') }}"
    image: "{{ lab_image | default(omit) }}"
    image_pull_policy: "{{ lab_image_pull_policy | default(omit) }}"
    timeout: "{{ __lab_timeout }}"
  register: lab_plan
