---
__ledger_incident_dest: "{{ ledger_incident_dest | headroom.k8s.user_path }}"
