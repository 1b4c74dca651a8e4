---
# What the lab playbooks share. Each sets __lab_name.
# A learner's own folder is used as it is. One that is common to several gets a subfolder for each.
__lab_dir_is_own: >-
  {{ lab_dir is defined and groups['all'] | map('extract', hostvars)
     | selectattr('lab_dir', 'defined') | selectattr('lab_dir', 'eq', lab_dir) | list | length == 1 }}
__lab_sandbox_is_own: >-
  {{ sandbox_dir is defined and groups['all'] | map('extract', hostvars)
     | selectattr('sandbox_dir', 'defined') | selectattr('sandbox_dir', 'eq', sandbox_dir) | list | length == 1 }}
__lab_dir: >-
  {{ lab_dir | default('evidence/' ~ __lab_name, true) | string
     | headroom.k8s.user_path(subfolder='' if __lab_dir_is_own else __headroom_host) }}
__lab_step: "{{ lab_plan.steps[__lab_step_name] }}"
__lab_timeout: "{{ lab_timeout | default(60) }}"
