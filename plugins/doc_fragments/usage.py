# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  usage:
    description:
      - A CSV file with the columns C(timestamp), C(namespace), C(workload), C(container), C(cpu_cores) and
        C(memory_bytes), and optionally C(pod). A row is one sample of one pod's container.
      - Needs the Python library duckdb.
    type: path
  timestamp_format:
    description:
      - A strptime format such as V(%d/%m/%Y %H:%M), for timestamps in O(usage) that are ambiguous or unusual.
      - Times without an offset are UTC.
    type: str
  prometheus_url:
    description: Prometheus, or a store with its query API, that holds the series of cAdvisor and kube-state-metrics.
    type: str
  prometheus_token:
    description: A bearer token.
    type: str
  prometheus_username:
    description: For basic authentication.
    type: str
  prometheus_password:
    description: For basic authentication.
    type: str
  prometheus_ca_cert:
    description: A PEM file with the CA that signed the store's certificate, if the system does not trust it.
    type: path
  prometheus_tenant:
    description: Sent as C(X-Scope-OrgID), for Mimir and Cortex.
    type: str
  prometheus_labels:
    description: The labels and values that select one cluster in a store that holds several.
    type: dict
  start:
    description:
      - The period's first moment, in ISO 8601 or Unix seconds. It is UTC unless it has an offset.
      - By default the CSV's first sample, or O(history_days) before O(end).
    type: str
  end:
    description:
      - The first moment after the period, so March ends at V(2026-04-01).
      - By default the end of the CSV, or now.
    type: str
  history_days:
    description: How far back Prometheus is read when there is no O(start).
    type: int
    default: 14
"""
