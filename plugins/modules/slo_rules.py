#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: slo_rules
short_description: Generate Prometheus alerts for SLOs and tenants, test them, and deploy what passed
version_added: 0.1.0
description:
  - Generates recording and alerting rules, and scenarios for them, and runs those with C(promtool).
    Nothing is written unless all pass.
  - Writes a plain rule file, a PrometheusRule, or both. The stored groups are read back and compared with the
    tested ones. Stored does not mean that a Prometheus has loaded them.
  - With neither O(dest) nor O(namespace), it tests the rules and returns them.
author: The headroom.k8s maintainers (!UNKNOWN)
requirements:
  - promtool 2 or 3 on C(PATH). Without it, the distribution's package is unpacked into the user's cache where apt is.
extends_documentation_fragment:
  - kubernetes.core.k8s_auth_options
  - headroom.k8s.attributes
attributes:
  diff_mode:
    description: Shows the changes to the rule file and to the object's labels and groups.
    support: full
options:
  slos:
    description: Success-ratio objectives, at most 200. Each becomes one rule group.
    type: list
    elements: dict
    default: []
    suboptions:
      name:
        description: Letters, digits, C(-), C(_) and C(.). The group, the records and the alert are named after it.
        type: str
        required: true
      objective:
        description: The percentage of events that must succeed, such as V(99.9).
        type: raw
        required: true
      total:
        description: A selector of the counters of all events. Give two of this, C(success) and C(failure).
        type: str
      success:
        description: A selector of the counters of good events, such as a histogram's bucket.
        type: str
      failure:
        description: A selector of the counters of bad events.
        type: str
      by:
        description: Labels whose values each get a ratio and alerts of their own.
        type: list
        elements: str
        default: []
      alerting:
        description:
          - V(burn_rate) alerts when the error budget is spent too fast over both a long and a short window.
          - V(threshold) alerts when the ratio over one window stays below the objective.
        type: str
        choices: [burn_rate, threshold]
        default: burn_rate
      period:
        description: For V(burn_rate), how long the budget must last, from 7 to 92 days. V(30d) if not given.
        type: str
      window:
        description: For V(threshold), the window of the ratio, from V(2m) to V(1h). V(5m) if not given.
        type: str
      for:
        description: How long the condition must hold, up to V(2h). V(2m) for V(burn_rate), V(10m) for V(threshold).
        type: str
      no_data_for:
        description: Adds an alert for when the counters have been missing for this long.
        type: str
      severity:
        description: The severity of the threshold alert, and of a fast burn.
        type: str
        default: critical
      ticket_severity:
        description: The severity of a slow burn, and of missing counters.
        type: str
        default: warning
      labels:
        description: More labels for the alerts.
        type: dict
        default: {}
      summary:
        description: The alerts' summary. Prometheus reads it as a template.
        type: str
      runbook_url:
        description: The address of the runbook.
        type: str
      group:
        description: Another name for the rule group.
        type: str
      record:
        description: Another name for the recorded ratio. The window, such as C(5m), is appended unless it is there.
        type: str
      alert:
        description: Another name for the alert.
        type: str
  tenant_alerts:
    description: Adds alerts on kube-state-metrics for a quota nearly full, overcommit, and pods Pending too long.
    type: bool
    default: false
  tenant_alert_settings:
    description: Adjusts the tenant alerts.
    type: dict
    default: {}
    suboptions:
      quota_percent:
        description: The percentage of a quota from which it is nearly full.
        type: raw
        default: 90
      overcommit:
        description: The ratio of promised to allocatable CPU or memory above which to alert.
        type: float
        default: 1.25
      for:
        description: How long the quota and overcommit conditions must hold.
        type: str
        default: 15m
      pending_for:
        description: The age from which a Pending pod counts.
        type: str
        default: 15m
      selector:
        description: Label matchers that pick one cluster's kube-state-metrics, such as C(cluster="prod").
        type: str
        default: ""
      severity:
        description: The alerts' severity.
        type: str
        default: warning
      labels:
        description: More labels for the alerts.
        type: dict
        default: {}
      runbook_url:
        description: The address of the runbook.
        type: str
  tenant_label:
    description: The label of a pod or a namespace that names its tenant.
    type: str
    default: platform.labhub.io/tenant
  dest:
    description: The plain rule file to write.
    type: path
  tests_dir:
    description: A folder for the generated promtool tests of O(dest). Give each rule file its own.
    type: path
  namespace:
    description: The namespace of the PrometheusRule. Without it, no cluster is contacted.
    type: str
  name:
    description: The name of the PrometheusRule.
    type: str
    default: headroom-slo
  labels:
    description: The labels of the PrometheusRule, such as those that a Prometheus' C(ruleSelector) asks for.
    type: dict
    default: {}
  create_namespace:
    description: Creates the namespace if it is missing.
    type: bool
    default: false
  install_crd:
    description: Defines the PrometheusRule kind if the cluster lacks it. Nothing then evaluates the rules.
    type: bool
    default: false
  state:
    description: V(absent) removes the object and the files, if this module made them.
    type: str
    choices: [present, absent]
    default: present
"""

EXAMPLES = r"""
- name: Write tested burn-rate and tenant alerts to a rule file
  headroom.k8s.slo_rules:
    dest: rules/platform.yaml
    tenant_alerts: true
    slos:
      - name: checkout
        objective: 99.9
        total: http_requests_total{job="checkout"}
        failure: http_requests_total{job="checkout",code=~"5.."}

- name: Deploy a threshold alert, under names of your choice
  headroom.k8s.slo_rules:
    namespace: monitoring
    name: platform-slo
    create_namespace: true
    install_crd: true
    slos:
      - name: platform-provision
        objective: 95
        alerting: threshold
        total: platform_provision_requests_total
        success: platform_provision_requests_total{result="success"}
        group: platform-slo
        record: platform:provision_success:ratio5m
        runbook_url: https://runbooks.example.org/platform-provision-failing
"""

RETURN = r"""
groups:
  description: The rule groups that were tested.
  returned: success, when O(state=present)
  type: list
  elements: dict
alert_rules:
  description: How many alerting rules they hold.
  returned: success, when O(state=present)
  type: int
scenarios:
  description: How many scenarios passed.
  returned: success, when O(state=present)
  type: int
failures:
  description: Each scenario that failed, with its group, the minute, and what was seen.
  returned: when a scenario fails
  type: list
  elements: str
lines:
  description: The outcome for people, to print with M(headroom.k8s.show).
  returned: success
  type: list
  elements: str
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._ansible.edge import finish
from ..module_utils._ansible.slo import run_slo_rules, slo_rules_spec


def main() -> None:
    module = AnsibleModule(slo_rules_spec(), required_by={"tests_dir": "dest"}, supports_check_mode=True)
    finish(module, lambda: run_slo_rules(module.params, check_mode=module.check_mode))


if __name__ == "__main__":
    main()
