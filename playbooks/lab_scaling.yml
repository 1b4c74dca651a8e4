---
- name: "The scaling lab: requests, limits, autoscaling and rebalancing"
  hosts: "{{ 'all' if groups['all'] else 'localhost' }}"
  gather_facts: false
  # The plan reads the chosen tags, so that it can add the earlier steps that are missing.
  tags: always
  vars:
    __lab_name: scaling
    # A real kubelet and a real metrics server report only every 15 s or so.
    lab_timeout: 180
  vars_files:
    - vars/cluster.yml
    - vars/lab.yml
  tasks:
    - name: Plan
      ansible.builtin.import_tasks: tasks/lab/plan.yml

    - name: Take the steps
      block:
        - name: 1. Fill a node with requests
          ansible.builtin.include_tasks: tasks/lab/step.yml
          vars: {__lab_step_name: requests}
          when: __lab_step_name in lab_plan.steps
          tags: [requests, step1]

        - name: 2. Go over a memory limit
          ansible.builtin.include_tasks: tasks/lab/step.yml
          vars: {__lab_step_name: oom}
          when: __lab_step_name in lab_plan.steps
          tags: [oom, step2]

        - name: 3. Go over a CPU limit
          ansible.builtin.include_tasks: tasks/lab/step.yml
          vars: {__lab_step_name: throttle}
          when: __lab_step_name in lab_plan.steps
          tags: [throttle, step3]

        - name: 4. Predict the autoscaler
          ansible.builtin.include_tasks: tasks/lab/step.yml
          vars: {__lab_step_name: hpa}
          when: __lab_step_name in lab_plan.steps
          tags: [hpa, step4]

        - name: 5. See a skew that stays
          ansible.builtin.include_tasks: tasks/lab/step.yml
          vars: {__lab_step_name: skew}
          when: __lab_step_name in lab_plan.steps
          tags: [skew, step5]

        - name: 6. Explain a policy that moves nothing
          ansible.builtin.include_tasks: tasks/lab/step.yml
          vars: {__lab_step_name: policy}
          when: __lab_step_name in lab_plan.steps
          tags: [policy, step6]

        - name: 7. Even it out
          ansible.builtin.include_tasks: tasks/lab/step.yml
          vars: {__lab_step_name: rebalance}
          when: __lab_step_name in lab_plan.steps
          tags: [rebalance, step7]

      always:
        - name: Finish
          ansible.builtin.import_tasks: tasks/lab/finish.yml
