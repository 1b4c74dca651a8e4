"""The ops lab: tenants, an incident, an SLO."""

from __future__ import annotations

from ..._io.prometheus_rules import STORED_ONLY
from ..._sandbox.settings import NodeGroup
from ..common import applies, holds_only
from ..lab import Lab, Sheet, Step
from ..objects import DEFAULT_IMAGE
from . import incident, rules, tenancy
from .incident import LEDGER, LEDGER_FILE
from .tenancy import LIMIT_RANGES, LIMITS_FILE, QUOTAS, QUOTAS_FILE

TENANTS = Step(
    "tenants",
    "Make tenants that a machine can count",
    task="Create the namespaces `tenant-red`, `tenant-green` and `tenant-gold`. Label each "
    "`platform.labhub.io/tenant` with its short name, such as `red`. Count them by that label and write "
    "`inventory.txt` with two `key=value` lines: `tenants`, and `tenant_list` (the namespaces, sorted, with only "
    "commas between them).",
    hint="`kubectl get namespaces -l platform.labhub.io/tenant` counts what the platform itself can find.",
    objects=tenancy.NAMESPACES,
    check=tenancy.check_tenants,
    sheet=Sheet(
        "inventory.txt", tenancy.count_inventory, "Count by label. Sort the names, and join them with commas only."
    ),
)
QUOTA = Step(
    "quotas",
    "Promise a little more than there is",
    task="In `quotas.yaml`, give each tenant a ResourceQuota `<namespace>-quota` with `requests.cpu`. Their sum, "
    "divided by the nodes' allocatable CPU, must be above 1 and at most 1.25, and none may be below a quarter of "
    "allocatable. Write `capacity.txt` with `quota_cpu` and `allocatable_cpu` in cores, and `overcommit` with two "
    "decimals.",
    hint="Add up `status.allocatable.cpu` from `kubectl get nodes -o json`. A ratio of exactly 1 is no overcommit.",
    inputs={QUOTAS_FILE: tenancy.solve_quotas},
    check_inputs=holds_only(QUOTAS_FILE, *QUOTAS),
    act=applies(QUOTAS_FILE, *QUOTAS),
    declarative=True,
    objects=QUOTAS,
    check=tenancy.check_quotas,
    sheet=Sheet(
        "capacity.txt",
        tenancy.count_capacity,
        "Add up the stored quotas and the nodes' allocatable CPU, in cores, and divide the first by the second.",
        tenancy.CAPACITY_ANSWERS,
    ),
)
LIMITS = Step(
    "limitranges",
    "Set defaults and a ceiling for each container",
    task="In `limitranges.yaml`, give each tenant a LimitRange `<namespace>-limits`. Its `defaultRequest` CPU must be "
    "below its `default` CPU, and its `max` must refuse a container of 4 cores.",
    hint="`kubectl run probe --image=busybox -n tenant-red --dry-run=server -o yaml` shows what is filled in. "
    "A container may ask for exactly `max`.",
    inputs={LIMITS_FILE: tenancy.solve_limit_ranges},
    check_inputs=holds_only(LIMITS_FILE, *LIMIT_RANGES),
    act=applies(LIMITS_FILE, *LIMIT_RANGES),
    declarative=True,
    objects=LIMIT_RANGES,
    check=tenancy.check_limit_ranges,
)
INCIDENT = Step(
    "incident",
    "Ask for a pool that no node is in",
    task="In `ledger.yaml`, write the Deployment `ledger` in `tenant-red`: 3 replicas, the pod label `app=ledger`, the "
    "single node selector `platform.labhub.io/pool=gpu`, requests of 500m and 512Mi, and an image pinned by digest. "
    "Its pods must be admitted, and will stay Pending.",
    hint="A container without limits gets the defaults of step 3, and is refused if its requests are above them. "
    f"A pinned image is `{DEFAULT_IMAGE}`.",
    inputs={LEDGER_FILE: incident.write_down_ledger},
    check_inputs=holds_only(LEDGER_FILE, LEDGER),
    act=applies(LEDGER_FILE, LEDGER),
    declarative=True,
    objects=(LEDGER,),
    check=incident.check_incident,
)
TRIAGE = Step(
    "triage",
    "Classify the incident in numbers",
    task="Read the live Deployment and write `triage.txt` with `selector_key`, `selector_value`, `replicas` and "
    "`required_cpu`: the CPU that all replicas request together, in millicores.",
    hint="`kubectl describe pods -n tenant-red` says why no node was chosen. The Deployment says what it needs.",
    check=incident.check_triage,
    sheet=Sheet(
        "triage.txt",
        incident.count_triage,
        "Read it from `kubectl get deployment ledger -n tenant-red -o yaml`; required_cpu is for all replicas.",
        {"required_cpu": incident.is_required_cpu},
        solution=incident.run_triage,
    ),
)
RECOVER = Step(
    "recover",
    "Meet the requirement instead of removing it",
    task="Label exactly one node `platform.labhub.io/pool=gpu`. Leave the selector and the replicas as they are. All "
    "three pods must be Running on that node.",
    hint="Deleting the selector also turns the pods green, and is not a recovery. Give the scheduler a moment.",
    node_label=(incident.POOL_KEY, incident.POOL),
    check=incident.check_recovery,
)
RULES = Step(
    "rules",
    "Write an alert that behaves",
    task="Write `platform-rules.yaml` with the group `platform-slo` and `interval: 1m`. The counter is "
    '`platform_provision_requests_total`, with `result="success"` or `"failure"`. Record '
    "`platform:provision_success:ratio5m`: the sum of the 5-minute success rates over the sum of all rates, with the "
    "rate taken per series first. Failures only give 0, successes only give 1, and no traffic or no observations give "
    "no series. The alert `PlatformProvisionFailing` fires after 10 minutes below 95%, clears on recovery, and has "
    "`severity: critical`, a meaningful `summary` and a `runbook_url`.",
    hint="When only failures exist the numerator has no series, and when nothing happens the denominator is 0. "
    "Treat the two apart: `or vector(0)` on the whole ratio turns silence into an outage.",
    inputs={rules.RULES_FILE: rules.solve_rules},
    check_inputs=rules.check_rule_file,
    check=rules.check_rules,
)
DEPLOY = Step(
    "deploy",
    "Store exactly the rules that were tested",
    task="In `platform-rules-cr.yaml`, write the PrometheusRule `platform-slo` in the namespace `monitoring`, with the "
    "whole `groups` of your rule file under `spec`. Then count, and write `ops-report.txt` with the integers "
    "`tenants`, `pool_nodes`, `ledger_running` and `alert_rules`.",
    hint="Indent the rule file under `spec:` rather than typing it again. A recording rule is not an alert rule.",
    inputs={rules.MANIFEST_FILE: rules.solve_manifest},
    check_inputs=rules.check_manifest,
    act=rules.deploy,
    declarative=True,
    objects=(rules.MONITORING, rules.RULE),
    check=rules.check_deployment,
    sheet=Sheet("ops-report.txt", rules.count_report, "Count it with kubectl, and write a plain integer."),
    caveat=STORED_ONLY,
)

LAB = Lab(
    "ops",
    steps=(TENANTS, QUOTA, LIMITS, INCIDENT, TRIAGE, RECOVER, RULES, DEPLOY),
    nodes=(NodeGroup(count=3, cpu="8"),),
    namespaces=tuple(ref.name for ref in (*tenancy.NAMESPACES, rules.MONITORING)),
    recorder="collect",
    provide=rules.define_rules,
)
