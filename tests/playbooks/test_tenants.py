"""The tenant roles and their playbook, from outside."""


def test_the_molecule_scenario(run_molecule):
    assert "2 deleted" in run_molecule("tenants").output


def test_the_playbook_takes_a_relative_kubeconfig_and_is_idempotent(start_cluster, run_playbook):
    cluster = start_cluster(nodes=1)
    variables = {"kubeconfig": "kubeconfig", "headroom_tenants": [{"name": "red", "quota": {"requests.cpu": 9}}]}
    first, second = (run_playbook("tenants", "--diff", cwd=cluster.dir, extra_vars=variables) for _ in range(2))
    assert (first.changed, second.changed) == (1, 0)
    assert "+++ after: ResourceQuota tenant-red-quota" in first.output
    assert "Overcommit: cpu 0.00 -> 1.12" in first.output

    lowered = {"headroom_tenants": [{"name": "red", "quota": {"requests.cpu": 4}}]}
    third = run_playbook("tenants", extra_vars=lowered, env={"K8S_AUTH_KUBECONFIG": cluster.kubeconfig})
    assert third.changed == 1
    assert third.stdout.index("cpu 1.12 -> 0.50") < third.stdout.index("changed: [") < third.stdout.index("1 updated")
