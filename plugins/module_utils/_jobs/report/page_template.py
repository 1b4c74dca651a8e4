"""The pages' Jinja templates. They are Python because a module's payload holds no data files."""
# ruff: noqa: E501

from __future__ import annotations

REPORT = """
{% extends 'frame' %}{% block body %}{% import 'parts' as ui %}
{% set keys = {'cpu_m': 'CPU', 'memory_bytes': 'Memory'} %}
{% macro both(amount) %}{% for key in keys %}
{{ amount[key] | amount(key) if amount and amount[key] is not none else '-' }}{{ ' / ' if loop.first }}
{%- endfor %}{% endmacro %}
<p class="soft">{{ taken_at.strftime('%Y-%m-%d %H:%M %Z') }} ·
{% if capacity %}{{ capacity.nodes | counted('node') }} · {% endif %}{{ tenants | length | counted('tenant') }}</p>
<nav><a href="#actions">To do</a>
{% for id, name, present in [('capacity', 'Capacity', capacity), ('nodes', 'Nodes', nodes), ('findings', 'Findings', triage),
  ('rightsizing', 'Right-sizing', rightsizing), ('cost', 'Cost', cost), ('autoscaling', 'Autoscaling', autoscaling),
  ('placement', 'Placement', placement), ('left-out', 'Left out', left_out or gaps)] if present %}
<a href="#{{ id }}">{{ name }}</a>{% endfor %}</nav>

<div class="tiles">
{% if triage %}{% set found = triage.summary %}
{{ ui.tile('Findings', summary.findings | number,
  (found.pods | counted('pod')) ~ ' of ' ~ (found.tenants | counted('tenant')) if found.findings
  else 'no workload is short of pods' if found.complete else 'not all workloads were seen',
  'down' if found.findings else 'saving' if found.complete else 'at_risk') }}
{% endif %}
{% if summary.requested %}{% for key, name in keys.items() %}
{{ ui.tile(name ~ ' requested', summary.requested[key] | share(summary.allocatable[key]),
  'of ' ~ summary.allocatable[key] | amount(key) ~ (' cores' if key == 'cpu_m' else '')
  ~ ('; ' ~ summary.used[key] | share(summary.allocatable[key]) ~ ' is used' if key in (summary.used or {}) else '')) }}
{% endfor %}{% endif %}
{% if summary.saving %}{% set cpu, memory = rightsizing.saving.cpu_m, rightsizing.saving.memory_bytes %}
{{ ui.tile('Right-sizing ' ~ ('frees' if cpu >= 0 else 'needs'), cpu | abs | amount('cpu_m') ~ ' CPU',
  'and ' ~ ('frees ' if memory >= 0 else 'needs ') ~ memory | abs | amount('memory_bytes') ~ ' of memory',
  'saving' if cpu > 0 else '') }}
{% endif %}
{% if cost %}
{{ ui.tile('Cost, ' ~ cost.currency, cost.total | money, cost.idle | share(cost.total) ~ ' is idle' if cost.idle else 'split by ' ~ cost.method) }}
{% endif %}
</div>

<section id="actions"><h2>To do now</h2>
<p class="soft">{% if groups %}By tenant, the most urgent first.{% else %}Nothing stands out in what was read.{% endif +%}
{% if best_saving %}The largest saving is with <b>{{ best_saving.tenant }}</b>: <a href="#rightsizing">{{ best_saving.what }}</a>.{% endif %}
{% if left_out %} <a href="#left-out">Left out</a>: {{ left_out | join(', ') | lower }}.{% endif %}</p>
{% call(group) ui.listing(groups, 'actions.csv', first_cards, 300, 'cards') %}{% set tenant, actions = group %}
<article class="card {{ actions[0].urgency }}"><h3>{{ tenant or 'Platform team' }}</h3><small>{{ owners.get(tenant) or '' }}</small>
{% set action = actions[0] %}
<div>{{ ui.tag(action.urgency) }} <b><a href="#{{ action.section }}">{{ action.what }}</a></b>
<small>{{ action.why[:1] | upper }}{{ action.why[1:] | truncate(220) }}</small>{% if action.step %}<p>→ {{ action.step | truncate(260) }}</p>{% endif %}</div>
{% for action in actions[1:4] %}
<div class="also">{{ ui.tag(action.urgency) }} <a href="#{{ action.section }}">{{ action.what }}</a></div>{% endfor %}
{% if actions[4:] %}<small>{{ actions[4:] | length }} more are in actions.csv.</small>{% endif %}
</article>
{% endcall %}</section>

{% if capacity %}
<section id="capacity"><h2>Promised, requested and used</h2>
<p class="soft">On the current nodes.{% if use %} Use is {{ use.basis }}.{% endif %}</p>
{{ ui.legend() }}{{ ui.head('', 'CPU, cores', 'Memory') }}
<div class="row"><div><b>Whole cluster</b></div>{{ ui.balance(summary) }}</div>
{% if capacity.pools | length > 1 %}{% call(pool) ui.listing(capacity.pools, 'report.json', 5) %}
<div class="row"><div>Pool {{ pool.pool }}<small>{{ pool.nodes | counted('node') }}</small></div>
{{ ui.balance(dict(pool, used=none, unbounded_tenants=summary.unbounded_tenants)) }}</div>
{% endcall %}{% endif %}
{{ ui.head('Tenant', 'CPU, cores', 'Memory') }}
{% set present = tenants | selectattr('requested' if summary.requested else 'promised') | list %}{% set scales = {} %}
{% for key in keys %}{% set sizes = [0] %}
{% for row in present %}{% for side in (row.promised, row.requested, row.used) if side and side.get(key) %}
{{ sizes.append(side[key]) or '' }}{% endfor %}{% endfor %}
{{ scales.update({key: sizes | max}) or '' }}{% endfor %}
{% call(row) ui.listing(present, 'tenants.csv', 12, 1000) %}
<div class="row"><div><b>{{ row.tenant }}</b><small>{{ row.owner or '' }}</small></div>
{% for key in keys %}{{ ui.layers(row, key, scales[key]) }}{% endfor %}</div>
{% endcall %}{{ ui.notes(capacity.notes) }}</section>
{% endif %}

{% if nodes %}
<section id="nodes"><h2>Who fills the nodes</h2>
<p class="soft">Requests as a share of allocatable, the fullest node first.</p>
{% if nodes | length > 12 %}<div class="bands">{% for band in range(10) %}
<div>{{ bands[band] | number }}<i class="requested" style="height:{{ bands[band] | width(bands.values() | max) }}px"></i>
<small>{{ band * 10 }}%+</small></div>{% endfor %}</div>{% endif %}
<div class="legend">{% for tenant, colour in colours.items() %}<span><i class="c{{ colour }}"></i>{{ tenant }}</span>{% endfor %}
<span><i class="c"></i>others</span></div>{{ ui.head('Node', 'CPU', 'Memory') }}
{% call(node) ui.listing(nodes, 'nodes.csv', 12, 100) %}
<div class="row"><div><b>{{ node.name }}</b><small>{{ node.pods | counted('pod') }}{{ ', ' ~ node.state if node.state != 'Ready' }}</small></div>
{% for key, name in keys.items() %}{% set size = node.allocatable[key] %}
{% set holders = node.tenants.items() | sort(attribute='1.' ~ key, reverse=true) %}
<div data-name="{{ name }}"><div class="bar">{% for tenant, held in holders[:8] %}
{{ ui.piece('c' ~ colours.get(tenant, ''), held[key], size, tenant ~ ': ' ~ held[key] | amount(key)) }}{% endfor %}
{{ ui.piece('c', holders[8:] | sum(attribute='1.' ~ key), size) }}</div>
<small>{{ node.requested[key] | share(size) }} of {{ size | amount(key) }}
{%- if holders %} · {{ holders[0][0] }} holds {{ holders[0][1][key] | share(size) }}{% endif %}</small></div>
{% endfor %}</div>
{% endcall %}</section>
{% endif %}

{% if triage %}
<section id="findings" style="--columns:3fr 4fr 4fr"><h2>Findings</h2>
<p class="soft">{{ triage.summary.workloads | counted('workload') }} examined.
{% if triage.summary.all_clear %}None is short of pods.{% elif not triage.summary.complete %}Not all could be seen.{% endif %}</p>
{% if triage.findings %}{{ ui.head('Workload', 'Why', 'What to change') }}{% endif %}
{% call(one) ui.listing(triage.findings, 'findings.csv') %}
<div class="row"><div>{{ ui.tag(one.severity) }} <b>{{ one.namespace }}/{{ one.name }}</b>
<small>{{ one.tenant }} · {{ one.kind }} · {{ one.ready }} of {{ one.wanted }} ready</small></div>
<div><b>{{ one.cause | words }}</b> <span class="soft">({{ one.stage }})</span><br>{{ one.detail }}</div>
<div>{% for remedy in one.remedies %}<p>→ {{ remedy.summary }}</p>{{ ui.notes(remedy.cautions) }}
{% for change in remedy.changes[:3] if change.command %}<code>{{ change.command }}</code>{% endfor %}
{% if remedy.changes[3:] %}<small>{{ remedy.changes[3:] | length }} more changes are in report.json.</small>{% endif %}{% endfor %}
{% for text in one.owner_changes %}<p>→ {{ text }}</p>{% endfor %}</div></div>
{% endcall %}{{ ui.notes(triage.notes) }}</section>
{% endif %}

{% if rightsizing %}
<section id="rightsizing" style="--columns:3fr 1.6fr 2fr 1.6fr 6fr"><h2>Right-sizing</h2>
<p class="soft">Containers: {% for verdict, count in rightsizing.summary.items() %}
{{ count | number }} {{ verdict | words }}{{ ', ' if not loop.last }}{% endfor %}.
Sizes are CPU / memory; a saving counts all replicas.</p>
{% set listed = [] %}{% for verdict in ('too_low', 'too_high', 'sized', 'thin_data') %}
{{ listed.extend(rightsizing.recommendations | selectattr('verdict', 'eq', verdict)) or '' }}{% endfor %}
{% if listed %}{{ ui.head('Container', 'Requests', 'Recommended', 'Saving', 'Why') }}{% endif %}
{% call(one) ui.listing(listed, 'rightsizing.csv') %}
<div class="row"><div><span class="tag {{ {'too_low': 'at_risk', 'too_high': 'saving'}.get(one.verdict, '') }}">{{ one.verdict | words }}</span>
<b>{{ one.workload }}</b><small>{{ one.tenant }} · {{ one.namespace }}/{{ one.workload }}/{{ one.container }}</small></div>
<div data-name="Requests">{{ both(one.current) }}</div>
<div data-name="Recommended"><b>{{ one.cpu_m | exact('cpu_m') }} / {{ one.memory_bytes | exact('memory_bytes') }}</b>
{% if one.blocked_by %}<small>blocked by {{ one.blocked_by | words }}</small>{% endif %}</div>
<div data-name="Saving">{{ both(one.saving) }}</div><div>{{ one.reason }}{{ ui.notes(one.notes) }}</div></div>
{% endcall %}{{ ui.notes(rightsizing.gaps) }}</section>
{% endif %}

{% if cost %}
<section id="cost" style="--columns:1fr 3fr 1fr"><h2>Cost by tenant</h2>
<p class="soft">{{ cost.lines[0] | replace(' by max,', ' by the larger of requests and use,') }}.</p>
{% set dearest = (cost.tenants | map(attribute='cost') | list + [cost.idle, cost.shared, cost.unallocated]) | max %}
{% macro charge(name, value, class) %}
<div class="row"><div>{{ name }}</div><div class="bar">{{ ui.piece(class, value, dearest) }}</div>
<div><b>{{ value | money }}</b> <span class="soft">{{ value | share(cost.total) }}</span></div></div>{% endmacro %}
{% call(one) ui.listing(cost.tenants, 'cost.csv', 12, 1000) %}{{ charge(one.tenant, one.cost, 'requested') }}{% endcall %}
{% for name, value in [('Idle capacity', cost.idle), ('Shared services', cost.shared), ('Time with no data', cost.unallocated)] if value %}
{{ charge(name, value, 'c') }}{% endfor %}{{ ui.notes(cost.notes) }}</section>
{% endif %}

{% if autoscaling %}
<section id="autoscaling"><h2>Autoscaling</h2>
<p class="soft">{{ autoscaling.autoscalers | length | counted('autoscaler') }}. Reachable is what the quota and the current nodes allow.</p>
{% set limited = autoscaling.autoscalers | selectattr('limited_by', 'in', ('quota', 'cluster')) | list %}
{% if autoscaling.autoscalers %}{{ ui.head('Autoscaler', 'Replicas', 'Why') }}{% endif %}
{% call(one) ui.listing(limited + autoscaling.autoscalers | rejectattr('limited_by', 'in', ('quota', 'cluster')) | list, 'autoscaling.csv') %}
<div class="row"><div><b>{{ one.namespace }}/{{ one.name }}</b><small>{{ one.tenant }}</small></div>
<div><div class="bar layers">{{ ui.piece('promised', one.reachable_replicas or 0, one.max_replicas) }}
{{ ui.piece('requested', one.current_replicas, one.max_replicas) }}</div>
<small>{{ one.current_replicas }} now · {{ one.desired_replicas | number }} desired · {{ one.reachable_replicas | number }} reachable ·
{{ one.max_replicas }} at most</small></div>
<div>{{ one.reason }}{{ ui.notes(one.warnings | map(attribute='detail') | list or [one.limit_detail]) }}</div></div>
{% endcall %}
{% for one in (autoscaling.tenants | selectattr('can_peak_together', 'false') | selectattr('autoscalers', 'gt', 1) | list)[:20] %}
<small>The autoscalers of {{ one.tenant }} cannot peak together. {{ one.detail }}</small>{% endfor %}</section>
{% endif %}

{% if placement %}
<section id="placement"><h2>Placement</h2>
<p class="soft">The default rebalancing policy plans
{{ placement.moves | length | counted('move') }}{{ ', and stopped at its limit' if not placement.complete }}.
Nothing was evicted.</p>
{% if placement.moves %}{{ ui.head('Pod', 'Predicted move', 'Why') }}{% endif %}
{% call(move) ui.listing(placement.moves, 'moves.csv') %}
<div class="row"><div><b>{{ move.namespace }}/{{ move.pod }}</b><small>{{ move.tenant }}</small></div>
<div>{{ move.source }} → {{ move.to }}</div><div>{{ move.detail }}</div></div>
{% endcall %}
{% if not placement.moves %}{{ ui.notes(placement.why_not | rejectattr('node') | map(attribute='detail') | list) }}{% endif %}
{% if placement.left_alone %}<small>Pods left alone: {% for reason, count in placement.left_alone.items() %}
{{ reason | words }} ({{ count }}){{ '.' if loop.last else ', ' }}{% endfor %}</small>{% endif %}</section>
{% endif %}

{% if left_out or gaps %}
<section id="left-out"><h2>Left out</h2>
{% for name, why in left_out.items() %}<p><b>{{ name }}.</b> {{ why }}</p>{% endfor %}{{ ui.notes(gaps) }}</section>
{% endif %}
<p><small>Written by headroom.k8s from one reading of the cluster, which it did not change. CPU throttling is not measured here.
report.json and the CSV files hold every row.</small></p>
{% endblock %}
"""

FLEET = """
{% extends 'frame' %}{% block body %}{% import 'parts' as ui %}
<p class="soft" style="margin-bottom:14px">Totals cover only the clusters that have each figure.</p>
<div class="tiles">
{% set missing = clusters | length - totals.clusters %}
{{ ui.tile('Clusters read', totals.clusters ~ ' of ' ~ clusters | length, missing ~ ' without a report' if missing else '', 'down' if missing else '') }}
{{ ui.tile('Findings', totals.findings | number, '', 'down' if totals.findings else '') }}
{{ ui.tile('Nodes', totals.nodes | number, '') }}
{% if totals.allocatable %}{% for key, name in [('cpu_m', 'CPU'), ('memory_bytes', 'Memory')] %}
{{ ui.tile(name ~ ' requested', totals.requested[key] | share(totals.allocatable[key]),
  'of ' ~ totals.allocatable[key] | amount(key) ~ (' cores' if key == 'cpu_m' else '')) }}
{% endfor %}{% endif %}
{% for currency, total in totals.cost.items() %}{{ ui.tile('Cost, ' ~ currency, total | money, '') }}{% endfor %}
</div>
<section id="clusters"><h2>Clusters</h2>{{ ui.legend() }}{{ ui.head('Cluster', 'CPU, cores', 'Memory') }}
{% for one in clusters %}{% if one.status == 'ok' %}
<div class="row"><div><b><a href="{{ one.page }}">{{ one.cluster }}</a></b>
<small>Findings: {{ one.findings | number }} · nodes: {{ one.nodes | number }}</small>
{% if one.left_out %}<small>Left out: {{ one.left_out | join(', ') | lower }}</small>{% endif %}</div>
{% if one.allocatable %}{{ ui.balance(one) }}{% endif %}</div>
{% else %}
<div class="row" style="--columns:1fr 4fr"><div><b>{{ one.cluster }}</b> <span class="tag down">{{ one.status }}</span></div><div>{{ one.error }}</div></div>
{% endif %}{% endfor %}</section>
{% if actions %}
<section id="actions"><h2>To do now</h2><p class="soft">The most urgent of each cluster.</p>
{% call(action) ui.listing(actions, 'fleet.json') %}
<div class="row"><div><a href="{{ action.page }}#{{ action.section }}">{{ action.cluster }}</a><small>{{ action.tenant or 'Platform team' }}</small></div>
<div>{{ ui.tag(action.urgency) }} <b>{{ action.what }}</b><small>{{ action.why }}</small></div><div>{{ action.step }}</div></div>
{% endcall %}</section>
{% endif %}
{% endblock %}
"""
