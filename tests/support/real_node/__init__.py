"""A real kubelet with containerd and runc, under its own control plane, in namespaces of its own."""
