"""What people type into a tenant list."""

import pytest
import yaml
from ansible_collections.headroom.k8s.plugins.module_utils._model.errors import InputError
from ansible_collections.headroom.k8s.plugins.module_utils._rules.tenancy.declaration import read_tenants

TIERS = {"small": {"quota": {"requests.cpu": 2, "pods": 10}, "limits": {"max": {"cpu": 1}}}}


def read(text, tiers=TIERS):
    return read_tenants(yaml.safe_load(f"[{text}]"), tiers, "example.org/team")


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("red", "item 1: must be a mapping"),
        ("{name: no}", "YAML read it as false"),
        ("{name: 007}", "put it in quotes"),
        ("{name: Red}", "lower-case"),
        ("{name: a}, {name: a, namespace: b}", "same name as item 1"),
        ("{name: a}, {name: b, namespace: tenant-a}", "which tenant a has already"),
        ("{name: a, qouta: {}}", "did you mean 'quota'"),
        ("{name: a, tier: smal}", "did you mean 'small'"),
        ("{name: a, limits: {defaultRequest: {cpu: 1}}}", "did you mean 'default_request'"),
        ("{name: a, quota: {request.cpu: 1}}", "did you mean 'requests.cpu'"),
        ("{name: a, quota: {requests: {cpu: 1}}}", "write its keys flat"),
        ("{name: a, quota: {memory: 24GB}}", "must be a quantity"),
        ("{name: a, quota: {memory: 512m}}", "write 512Mi"),
        ("{name: a, quota: {memory: 24}}", "add a unit"),
        ("{name: a, quota: {cpu: yes}}", "must be a quantity"),
        ("{name: a, quota: {cpu: -1}}", "between 0"),
        ("{name: a, quota: {pods: 1.5}}", "whole number"),
        ("{name: a, tier: small, limits: {default: {cpu: 2}}}", "above limits.max.cpu"),
        ("{name: a, scoped_quotas: {b: {hard: {cpu: 1}, scopes: [BestEffort]}}}", "takes only pods"),
        ("{name: a, editors: [team]}", "groups:"),
        ("{name: a, pod_security: strict}", "one of privileged"),
        ("{name: a, labels: {example.org/team: b}}", "is set for you"),
        ("{name: a, namespace: kube-system, state: absent}", "belongs to Kubernetes"),
    ],
)
def test_a_fault_is_named(text, complaint):
    with pytest.raises(InputError, match=complaint):
        read(text)


def test_every_faulty_tenant_is_named_and_a_faulty_tier_once():
    with pytest.raises(InputError, match=r"(?s)2 problems.*tenant a .*tenant c "):
        read("{name: a, x: 1}, {name: b}, {name: c, x: 1}")
    with pytest.raises(InputError, match=r"(?s)1 problem.*tier t"):
        read("{name: a, tier: t}, {name: b, tier: t}", {"t": {"quota": {"cpu": "x"}}})


def test_a_namespace_overrides_its_tenant_which_overrides_its_tier():
    first, second = read(
        "{name: a, tier: small, limits: false, quota: {pods: 5},"
        " namespaces: [x, {name: z, quota: {requests.cpu: 0.5}}]}"
    )
    assert [one.name for one in first.objects if one.manifest] == ["x", "x-quota"]
    assert first.objects[-1].manifest["spec"]["hard"] == {"requests.cpu": "2", "pods": "5"}
    assert second.objects[-1].manifest["spec"]["hard"] == {"requests.cpu": "500m", "pods": "5"}
