---
- name: "The capacity lab: admitted is not placed"
  hosts: "{{ 'all' if groups['all'] else 'localhost' }}"
  gather_facts: false
  # The plan reads the chosen tags, so that it can add the earlier steps that are missing.
  tags: always
  vars:
    __lab_name: capacity
  vars_files:
    - vars/cluster.yml
    - vars/lab.yml
  tasks:
    - name: Plan
      ansible.builtin.import_tasks: tasks/lab/plan.yml

    - name: Take the steps
      block:
        - name: 1. Keep a pod's identity
          ansible.builtin.include_tasks: tasks/lab/step.yml
          vars: {__lab_step_name: before}
          when: __lab_step_name in lab_plan.steps
          tags: [before, step1]

        - name: 2. Change the defaults for newcomers only
          ansible.builtin.include_tasks: tasks/lab/step.yml
          vars: {__lab_step_name: defaults}
          when: __lab_step_name in lab_plan.steps
          tags: [defaults, step2]

        - name: 3. Read the QoS class, do not guess it
          ansible.builtin.include_tasks: tasks/lab/step.yml
          vars: {__lab_step_name: qos}
          when: __lab_step_name in lab_plan.steps
          tags: [qos, step3]

        - name: 4. Refuse a third pod at the door
          ansible.builtin.include_tasks: tasks/lab/step.yml
          vars: {__lab_step_name: quota}
          when: __lab_step_name in lab_plan.steps
          tags: [quota, step4]

        - name: 5. Get admitted, and find no seat
          ansible.builtin.include_tasks: tasks/lab/step.yml
          vars: {__lab_step_name: pending}
          when: __lab_step_name in lab_plan.steps
          tags: [pending, step5]

        - name: 6. Recover without raising the quota
          ansible.builtin.include_tasks: tasks/lab/step.yml
          vars: {__lab_step_name: recovered}
          when: __lab_step_name in lab_plan.steps
          tags: [recovered, step6]

        - name: 7. Let the tenant read, and nothing else
          ansible.builtin.include_tasks: tasks/lab/step.yml
          vars: {__lab_step_name: rbac}
          when: __lab_step_name in lab_plan.steps
          tags: [rbac, step7]

        - name: 8. Tell what was proved from what was not
          ansible.builtin.include_tasks: tasks/lab/step.yml
          vars: {__lab_step_name: report}
          when: __lab_step_name in lab_plan.steps
          tags: [report, step8]

      always:
        - name: Finish
          ansible.builtin.import_tasks: tasks/lab/finish.yml
