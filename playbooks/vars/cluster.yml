---
# Inventory hosts are clusters or learners, not machines: all work is done on the controller.
ansible_connection: local
ansible_python_interpreter: "{{ ansible_playbook_python }}"
# A module runs in its playbook's folder, so users' paths are made absolute.
__headroom_kubeconfig: "{{ kubeconfig | headroom.k8s.user_path if kubeconfig is defined else omit }}"
__headroom_snapshot: "{{ snapshot | headroom.k8s.user_path if snapshot is defined else omit }}"
__headroom_tenant_label: "{{ tenant_label | default(omit) }}"
# With an inventory, each host's files go into a subfolder of this name.
__headroom_host: "{{ '' if groups['all'] in ([], ['localhost']) else inventory_hostname }}"
