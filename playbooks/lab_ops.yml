---
- name: "The ops lab: tenants, an incident, an SLO"
  hosts: "{{ 'all' if groups['all'] else 'localhost' }}"
  gather_facts: false
  # The plan reads the chosen tags, so that it can add the earlier steps that are missing.
  tags: always
  vars:
    __lab_name: ops
  vars_files:
    - vars/cluster.yml
    - vars/lab.yml
  tasks:
    - name: Plan
      ansible.builtin.import_tasks: tasks/lab/plan.yml

    - name: Take the steps
      block:
        - name: 1. Make tenants that a machine can count
          ansible.builtin.include_tasks: tasks/ops/tenants.yml
          vars: {__lab_step_name: tenants}
          when: __lab_step_name in lab_plan.steps
          tags: [tenants, step1]

        - name: 2. Promise a little more than there is
          ansible.builtin.include_tasks: tasks/lab/step.yml
          vars: {__lab_step_name: quotas}
          when: __lab_step_name in lab_plan.steps
          tags: [quotas, step2]

        - name: 3. Set defaults and a ceiling for each container
          ansible.builtin.include_tasks: tasks/lab/step.yml
          vars: {__lab_step_name: limitranges}
          when: __lab_step_name in lab_plan.steps
          tags: [limitranges, step3]

        - name: 4. Ask for a pool that no node is in
          ansible.builtin.include_tasks: tasks/ops/incident.yml
          vars: {__lab_step_name: incident}
          when: __lab_step_name in lab_plan.steps
          tags: [incident, step4]

        - name: 5. Classify the incident in numbers
          ansible.builtin.include_tasks: tasks/lab/step.yml
          vars: {__lab_step_name: triage}
          when: __lab_step_name in lab_plan.steps
          tags: [triage, step5]

        - name: 6. Meet the requirement instead of removing it
          ansible.builtin.include_tasks: tasks/ops/recover.yml
          vars: {__lab_step_name: recover}
          when: __lab_step_name in lab_plan.steps
          tags: [recover, step6]

        - name: 7. Write an alert that behaves
          ansible.builtin.include_tasks: tasks/lab/step.yml
          vars: {__lab_step_name: rules}
          when: __lab_step_name in lab_plan.steps
          tags: [rules, step7]

        - name: 8. Store exactly the rules that were tested
          ansible.builtin.include_tasks: tasks/lab/step.yml
          vars: {__lab_step_name: deploy}
          when: __lab_step_name in lab_plan.steps
          tags: [deploy, step8]

      always:
        - name: Finish
          ansible.builtin.import_tasks: tasks/lab/finish.yml
