"""Rendering a page: one file, with no script and no request. All values are escaped."""
# ruff: noqa: E501

from __future__ import annotations

from typing import Any

from ..._model.libraries import LazyLibrary
from ..._model.text import counted
from .actions import exact_amount, shown_amount

jinja2 = LazyLibrary("jinja2")

_STYLE = """
:root{--ink:#17212e;--soft:#566274;--line:#e1e6ec;--paper:#fff;--back:#f4f6f9;--track:#edf0f4;--link:#1d5bc4;
--promised:#cddcf3;--requested:#5b8fdd;--used:#12336b;--down:#bf2a2a;--degraded:#b9520a;--at_risk:#856500;--saving:#167245}
@media screen and (prefers-color-scheme:dark){:root{--ink:#e5eaf1;--soft:#9ca9ba;--line:#2b3543;--paper:#18202b;
--back:#10161e;--track:#232d3a;--link:#8db7fa;--promised:#34486a;--requested:#4d82d2;--used:#dbe8ff;--down:#ff8a8a;
--degraded:#ffab66;--at_risk:#e3c35b;--saving:#62d19b}}
*{box-sizing:border-box;print-color-adjust:exact}
body{margin:0 auto;max-width:1180px;padding:24px 20px 48px;background:var(--back);color:var(--ink);
font:15px/1.45 system-ui,sans-serif;overflow-wrap:anywhere;font-variant-numeric:tabular-nums}
h1{font-size:28px;margin:0}h2{font-size:20px;margin:0 0 4px}h3{font-size:16px;margin:0}p{margin:4px 0}a{color:var(--link)}
small,.soft{color:var(--soft)}small{font-size:13px;display:block}code{font-size:12px;color:var(--soft);display:block}
nav{display:flex;flex-wrap:wrap;gap:2px 18px;margin:10px 0 16px}nav a{text-decoration:none}
.banner{border:1px solid var(--at_risk);color:var(--at_risk);border-radius:8px;padding:6px 12px;margin:0 0 14px}
.tiles,.cards{display:grid;gap:12px}.tiles{display:flex;flex-wrap:wrap}.tile{flex:1 1 140px}
.cards{grid-template-columns:repeat(auto-fill,minmax(min(320px,100%),1fr));margin-top:12px}
.tile,section{background:var(--paper);border:1px solid var(--line);border-radius:10px;padding:12px 16px}
.tile b{display:block;font-size:25px;line-height:1.25}section{margin-top:16px;padding:18px 20px}
.card{border:1px solid var(--line);border-top:3px solid var(--tone);border-radius:8px;padding:10px 14px}
.card>div{margin-top:10px;font-size:14px}.card .also{margin-top:6px;font-size:13px}.card a{color:inherit;text-decoration:none}
.down{--tone:var(--down)}.degraded{--tone:var(--degraded)}.at_risk{--tone:var(--at_risk)}.saving{--tone:var(--saving)}
.tone{color:var(--tone)}.tag{color:var(--tone);border:1px solid;border-radius:9px;padding:0 7px;font-size:12px;
font-weight:600;white-space:nowrap}
.row{display:grid;grid-template-columns:var(--columns,1fr 2fr 2fr);gap:4px 20px;padding:8px 0;
border-top:1px solid var(--line);font-size:14px}.row>*{min-width:0}
.head{color:var(--soft);font-size:12px;font-weight:600;border:0;margin-top:8px;padding-bottom:4px}
.bar{position:relative;display:flex;height:16px;background:var(--track);border-radius:3px;overflow:hidden;margin:2px 0}
.bar i{flex:none;box-shadow:inset -1px 0 var(--paper)}.layers i{position:absolute;inset:0 auto 0 0;box-shadow:none}
.promised{background:var(--promised)}.requested{background:var(--requested)}.used{background:var(--used)}
.layers .requested{inset-block:2px}.layers .used{inset-block:6px}.layers .limit{border-right:2px solid var(--down)}
.legend{display:flex;flex-wrap:wrap;gap:2px 14px;font-size:13px;margin-top:8px}
.legend i{display:inline-block;width:11px;height:11px;border-radius:2px;margin-right:5px}.legend .limit{width:2px;background:var(--down)}
.c0{background:#4477aa}.c1{background:#ee8f3a}.c2{background:#3a9e77}.c3{background:#c95d7e}.c4{background:#8a6fc4}
.c5{background:#56b4d3}.c6{background:#c9b037}.c7{background:#96634a}.c{background:#a9b2bf}
.bands{display:grid;grid-template-columns:repeat(10,1fr);gap:4px;align-items:end;text-align:center;font-size:12px;margin:12px 0}
.bands i{display:block;border-radius:3px 3px 0 0;border-bottom:1px solid var(--soft)}.bands small{font-size:11px}
summary{cursor:pointer;color:var(--link);padding:8px 0}
@media(max-width:700px){body{padding:14px 10px}section{padding:14px 12px}.row{grid-template-columns:1fr}.head{display:none}.tile b{font-size:21px}
.row>[data-name]:before{content:attr(data-name) " ";color:var(--soft);font-size:12px;font-weight:600}}
@media print{.card,.row{break-inside:avoid}nav{display:none}}
"""

_FRAME = (
    """<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width,initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{{ title }}{{ ' (simulated)' if simulated }} - Headroom</title><style>{% raw %}"""
    + _STYLE
    + """{% endraw %}</style></head><body>
{% if simulated %}<p class="banner"><b>Simulated.</b> These tenants, nodes, usage and costs are made up.</p>{% endif %}
<h1>{{ title }}</h1>
{% block body %}{% endblock %}
</body></html>
"""
)

_PARTS = """
{% macro tile(name, value, note, tone='') %}
<div class="tile {{ tone }}"><small>{{ name }}</small><b class="tone">{{ value }}</b><small>{{ note }}</small></div>
{% endmacro %}
{% macro tag(urgency) %}<span class="tag {{ urgency }}">{{ urgency | words }}</span>{% endmacro %}
{% macro head() %}<div class="row head">{% for name in varargs %}<div>{{ name }}</div>{% endfor %}</div>{% endmacro %}
{% macro piece(class, part, whole, title='') %}
<i class="{{ class }}" style="width:{{ part | width(whole) }}%"{% if title %} title="{{ title }}"{% endif %}></i>
{%- endmacro %}
{% macro notes(texts) %}{% for text in texts[:20] %}<small>{{ text }}</small>{% endfor %}{% endmacro %}
{# The first rows, more behind a click, and the rest only in the named file. #}
{% macro listing(items, file, first=10, most=200, wrap='') %}
<div class="{{ wrap }}">{% for item in items[:first] %}{{ caller(item) }}{% endfor %}</div>
{% if items | length > first %}
<details><summary>Show {{ items[first:most] | length | number }} more</summary>
<div class="{{ wrap }}">{% for item in items[first:most] %}{{ caller(item) }}{% endfor %}</div></details>
{% endif %}
{% if items | length > most %}<small>{{ (items | length - most) | number }} more are in {{ file }}.</small>{% endif %}
{% endmacro %}
{% macro layers(row, key, scale, allocatable=none) %}
{% set promised, requested, used = (row.promised or {}).get(key), (row.requested or {}).get(key), (row.used or {}).get(key) %}
<div data-name="{{ 'CPU' if key == 'cpu_m' else 'Memory' }}"><div class="bar layers">
{%- for class, value in [('promised', promised), ('requested', requested), ('used', used), ('limit', allocatable)] if value %}
{{ piece(class, value, scale) }}{% endfor %}</div>
<small>{% if allocatable %}{{ allocatable | amount(key) }} allocatable · {% endif %}
{% if promised is none %}no quota{% else %}{{ '≥ ' if row.get('unbounded_tenants') }}{{ promised | amount(key) }} promised{% endif %}
{% if requested is not none %} · {{ requested | amount(key) }} requested{% endif %}
{% if used is not none %} · {{ used | amount(key) }} used{% endif %}</small></div>
{% endmacro %}
{% macro balance(row) %}{% for key in ('cpu_m', 'memory_bytes') %}
{{ layers(row, key, [row.allocatable[key], row.promised[key], (row.requested or {}).get(key, 0)] | max, row.allocatable[key]) }}
{% endfor %}{% endmacro %}
{% macro legend() %}<div class="legend"><span><i class="promised"></i>Promised by quota</span>
<span><i class="requested"></i>Requested by placed pods</span><span><i class="used"></i>Used</span>
<span><i class="limit"></i>Allocatable</span></div>{% endmacro %}
"""


def render(template: str, **values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.DictLoader({"frame": _FRAME, "parts": _PARTS}),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "amount": lambda value, key: "unknown" if value is None else shown_amount(key, value),
        "exact": lambda value, key: "-" if value is None else exact_amount(key, value),
        "number": lambda value: "unknown" if value is None else f"{value:,}",
        "money": lambda value: f"{value:,.2f}",
        "share": lambda part, whole: f"{part / whole:.0%}" if whole else "-",
        "width": lambda part, whole: f"{min(100 * part / whole, 100):.2f}" if whole else "0",
        "words": lambda name: name.replace("_", " "),
        "counted": counted,
    }
    return str(environment.from_string(template).render(values))
