---
# One ClusterRole for each job that writes. Bind those you use, beside headroom-reader.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: headroom-tenants
rules:
  - {apiGroups: [""], resources: [limitranges, namespaces, resourcequotas], verbs: [list, create, patch, delete]}
  - {apiGroups: [networking.k8s.io], resources: [networkpolicies], verbs: [list, create, patch, delete]}
  - {apiGroups: [rbac.authorization.k8s.io], resources: [rolebindings], verbs: [list, create, patch, delete]}
  # Add any other ClusterRole that your list names as a `role`.
  - {apiGroups: [rbac.authorization.k8s.io], resources: [clusterroles], resourceNames: [edit, view], verbs: [bind]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: headroom-recover
rules:
  - {apiGroups: [""], resources: [nodes, resourcequotas], verbs: [patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: headroom-rebalance
rules:
  - {apiGroups: [""], resources: [pods/eviction], verbs: [create]}
---
# A RoleBinding in the rules' namespace is enough.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: headroom-slo-rules
rules:
  - {apiGroups: [monitoring.coreos.com], resources: [prometheusrules], verbs: [get, create, patch, delete]}
