import copy
import json
import random
import textwrap

import pytest
import yaml
from ansible_collections.headroom.k8s.plugins.module_utils._io.policies import parse_policy, read_policy
from ansible_collections.headroom.k8s.plugins.module_utils._model.errors import InputError
from ansible_collections.headroom.k8s.plugins.module_utils._rules.rebalancing.policy import parse_selector
from support import scaling as make

OLD = """\
apiVersion: descheduler/v1alpha1
kind: DeschedulerPolicy
nodeSelector: pool=web
evictLocalStoragePods: true
maxNoOfPodsToEvictPerNode: 2
strategies:
  PodLifeTime:
    enabled: false
  RemovePodsViolatingTopologySpreadConstraint:
    enabled: true
    params: {includeSoftConstraints: true, thresholdPriority: 1000}
  RemoveDuplicates:
    enabled: true
    params:
      thresholdPriority: 1000
      removeDuplicates: {excludeOwnerKinds: [StatefulSet]}
      namespaces: {exclude: [kube-system]}
  LowNodeUtilization:
    enabled: true
    params:
      thresholdPriority: 1000
      nodeResourceUtilizationThresholds:
        thresholds: {cpu: 10, pods: 0}
        targetThresholds: {cpu: 25.5, pods: 5}
        numberOfNodes: 1
"""
NEW = """\
apiVersion: descheduler/v1alpha2
kind: DeschedulerPolicy
nodeSelector: pool=web
maxNoOfPodsToEvictPerNode: 2
profiles:
  - name: all
    pluginConfig:
      - name: DefaultEvictor
        args:
          evictLocalStoragePods: true
          priorityThreshold: {value: 1000}
          minPodAge:
      - name: RemovePodsViolatingTopologySpreadConstraint
        args: {constraints: [DoNotSchedule, ScheduleAnyway]}
      - name: RemoveDuplicates
        args:
          excludeOwnerKinds: [StatefulSet]
          namespaces: {exclude: [kube-system]}
      - name: LowNodeUtilization
        args:
          thresholds: {cpu: 10, pods: 0}
          targetThresholds: {cpu: 25.5, pods: 5}
          numberOfNodes: 1
    plugins:
      preEvictionFilter: {enabled: [DefaultEvictor]}
      balance:
        enabled: [RemovePodsViolatingTopologySpreadConstraint, RemoveDuplicates, LowNodeUtilization]
"""


def in_config_map(text):
    return "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: p}\ndata:\n  policy.yaml: |\n" + textwrap.indent(
        text, "    "
    )


@pytest.mark.parametrize(
    "text",
    [
        OLD,
        in_config_map(OLD),
        in_config_map(NEW),
        "kind: ServiceAccount\n---\n" + in_config_map(NEW),
        json.dumps({"kind": "List", "items": [yaml.safe_load(in_config_map(NEW))]}),
        json.dumps(yaml.safe_load(NEW), indent="\t"),
        "\ufeff" + NEW.replace("\n", "\r\n"),
        NEW.replace("cpu: 10", 'cpu: "10"'),
    ],
)
def test_every_form_gives_the_same_policy(tmp_path, text):
    (tmp_path / "policy").write_bytes(text.encode())
    policy = read_policy(tmp_path / "policy")
    assert policy == parse_policy(NEW, "policy")
    assert (policy.steps[2].arguments.target_thresholds, policy.most_per_node) == ({"cpu": 25.5, "pods": 5}, 2)


def document(*arguments, **strategies):
    return json.dumps(make.policy(*arguments, **strategies))


def low(**arguments):
    return document(LowNodeUtilization={"thresholds": {"cpu": 20}, "targetThresholds": {"cpu": 50}, **arguments})


@pytest.mark.parametrize(
    ("text", "named"),
    [
        (OLD.replace("enabled: false", "enabled: true"), "PodLifeTime is not supported"),
        (OLD.replace("numberOfNodes", "numberOfNode"), "numberOfNode"),
        (document(HighNodeUtilization={}), "HighNodeUtilization is not supported"),
        (low(metricsUtilization={"source": "KubernetesMetrics"}), "Unsupported parameter `metricsUtilization`"),
        (document(None, {"metricsProviders": []}, RemoveDuplicates={}), "metricsProviders"),
        (document({"nodeSelector": "a=b"}, RemoveDuplicates={}), "nodeSelector"),
        (document({"labelSelector": {"app": "web"}}, RemoveDuplicates={}), "`app`"),
        (document({"minPodAge": "2d"}, RemoveDuplicates={}), "'2d' is not a duration"),
        (document(None, {"nodeSelector": "a b"}, RemoveDuplicates={}), "'a b' in nodeSelector"),
        (document(None, {"maxNoOfPodsToEvictTotal": -1}, RemoveDuplicates={}), "negative"),
        (document(RemoveDuplicates={"namespaces": {"include": ["a"], "exclude": ["b"]}}), "only one"),
        (document(RemovePodsViolatingNodeAffinity={}), "nodeAffinityType"),
        (low(thresholds={"cpu": 60}), "above the 50"),
        (low(thresholds={"cpu": "20%"}), "thresholds"),
        (low(thresholds={"memory": 20}), "same resources"),
        (low(targetThresholds={"cpu": 500}), "percentages"),
        (low(thresholds={"CPU": 1}, targetThresholds={"CPU": 2}), "'CPU' is not a resource"),
        (document(), "enables no strategy"),
        (NEW.replace("v1alpha2", "v2"), "descheduler/v2"),
        (f"{NEW}---\n{OLD}", "it holds 2"),
        ("", "it holds none"),
        (NEW.replace("DeschedulerPolicy", "deschedulerpolicy"), "only the kinds 'deschedulerpolicy'"),
        ('{"kind": "DeschedulerPolicy", "a": ' + "[" * 200 + "]" * 200 + "}", "nests deeper"),
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(text, named):
    with pytest.raises(InputError, match=named):
        parse_policy(text, "policy")


@pytest.mark.parametrize(
    ("selector", "matches"),
    [("a=1,b", True), ("a == 1, !c", True), ("a in (1, 2),b!=", False), ("a notin (1)", False), ("b=", True)],
)
def test_node_selectors(selector, matches):
    assert parse_selector(selector).matches({"a": "1", "b": ""}) is matches


ODD = [
    None,
    True,
    -1,
    10**30,
    1e308,
    float("nan"),
    "",
    "x",
    "(",
    "a in (",
    "9" * 400,
    [],
    [None],
    [[]],
    {},
    {1: 2},
    b"x",
]


def mutated(draw, value):
    """One value replaced, dropped or renamed, at any depth."""
    value = holder = copy.deepcopy(value)
    while True:
        key = draw.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
        if not (isinstance(holder[key], dict | list) and holder[key] and draw.random() < 0.85):
            break
        holder = holder[key]
    old = holder.pop(key)
    if isinstance(holder, list):
        holder.append(draw.choice(ODD))
    elif draw.random() < 0.7:
        holder[key] = draw.choice(ODD)
    else:
        holder[draw.choice([1, None, "items", "kind", "minPodAge", "labelSelector", "args", "data"])] = old
    return value


def test_a_damaged_policy_only_ever_raises_input_error():
    draw, refused = random.Random(7), 0
    originals = [yaml.safe_load(text) for text in (OLD, NEW, in_config_map(NEW))]
    for _ in range(1500):
        text = yaml.dump(mutated(draw, draw.choice(originals)), Dumper=getattr(yaml, "CSafeDumper", yaml.SafeDumper))
        if draw.random() < 0.3:
            cut = draw.randrange(len(text))
            junk = draw.choice(["", "\0", "\t", "&a ", "*a", "!!set ", "!!bool ", "!!int ", "? ", "<<: ", "---\n"])
            text = text[:cut] + junk + text[cut + draw.randrange(4) :]
        try:
            parse_policy(text, "policy")
        except InputError:
            refused += 1
    assert 500 < refused < 1500
