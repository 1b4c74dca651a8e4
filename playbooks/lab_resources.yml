---
- name: "The resources lab: the CPU looks idle, so why no room?"
  hosts: "{{ 'all' if groups['all'] else 'localhost' }}"
  gather_facts: false
  # The plan reads the chosen tags, so that it can add the earlier steps that are missing.
  tags: always
  vars:
    __lab_name: resources
  vars_files:
    - vars/cluster.yml
    - vars/lab.yml
  tasks:
    - name: Plan
      ansible.builtin.import_tasks: tasks/lab/plan.yml

    - name: Take the steps
      block:
        - name: 1. Write down how things stand
          ansible.builtin.include_tasks: tasks/lab/step.yml
          vars: {__lab_step_name: baseline}
          when: __lab_step_name in lab_plan.steps
          tags: [baseline, step1]

        - name: 2. Ask for more than the node has
          ansible.builtin.include_tasks: tasks/lab/step.yml
          vars: {__lab_step_name: unschedulable}
          when: __lab_step_name in lab_plan.steps
          tags: [unschedulable, step2]

        - name: 3. Ask for what fits
          ansible.builtin.include_tasks: tasks/lab/step.yml
          vars: {__lab_step_name: fitted}
          when: __lab_step_name in lab_plan.steps
          tags: [fitted, step3]

        - name: 4. Give defaults to pods that name nothing
          ansible.builtin.include_tasks: tasks/lab/step.yml
          vars: {__lab_step_name: defaults}
          when: __lab_step_name in lab_plan.steps
          tags: [defaults, step4]

        - name: 5. Be refused by the quota
          ansible.builtin.include_tasks: tasks/lab/step.yml
          vars: {__lab_step_name: quota_denied}
          when: __lab_step_name in lab_plan.steps
          tags: [quota_denied, step5]

        - name: 6. Raise one limit, and ask again
          ansible.builtin.include_tasks: tasks/lab/step.yml
          vars: {__lab_step_name: quota_admitted}
          when: __lab_step_name in lab_plan.steps
          tags: [quota_admitted, step6]

        - name: 7. Lower the quota below what is used
          ansible.builtin.include_tasks: tasks/lab/step.yml
          vars: {__lab_step_name: quota_lowered}
          when: __lab_step_name in lab_plan.steps
          tags: [quota_lowered, step7]

        - name: 8. Get back within the budget
          ansible.builtin.include_tasks: tasks/lab/step.yml
          vars: {__lab_step_name: budget_restored}
          when: __lab_step_name in lab_plan.steps
          tags: [budget_restored, step8]

      always:
        - name: Finish
          ansible.builtin.import_tasks: tasks/lab/finish.yml
