---
# A module runs in its playbook's folder. On this machine, a relative path means the user's folder.
__sandbox_is_local: "{{ ansible_connection | default('') in ['local', 'ansible.builtin.local'] }}"
__sandbox_dir: "{{ sandbox_dir | headroom.k8s.user_path if __sandbox_is_local else sandbox_dir }}"
__sandbox_bin_dir: "{{ sandbox_bin_dir | headroom.k8s.user_path if __sandbox_is_local else sandbox_bin_dir }}"
