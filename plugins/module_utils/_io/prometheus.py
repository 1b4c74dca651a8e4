"""A client for the query API of Prometheus and of the stores that speak it."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlencode, urlsplit

from .._model.errors import HeadroomError, InputError
from .._model.libraries import LazyLibrary, Struct, field, msgspec
from .._model.meta import MANAGER
from .._model.text import printable

urllib3 = LazyLibrary("urllib3")

CONNECTIONS = 4
CONNECT_SECONDS = 5
QUERY_SECONDS = 150  # past Prometheus's own two minutes
Labels = dict[str, str]

# The words of Prometheus, Mimir, Thanos and VictoriaMetrics for a query that asks too much at once.
_TOO_LARGE = re.compile(r"too many samples|timed out|err-mimir-max-|exceed|limit \d+ violated|-search\.max", re.I)
_HINTS = {
    401: " Check prometheus_token, or prometheus_username and prometheus_password, and prometheus_tenant.",
    403: " These credentials may not query.",
    404: " prometheus_url must be the address below which /api/v1/query is served.",
}


class PrometheusAccess(NamedTuple):
    url: str
    token: str | None = None
    username: str | None = None
    password: str | None = None
    ca_cert: Path | None = None
    tenant: str | None = None


class TooLargeError(HeadroomError):
    """The store refused a query for its size."""


class Sample(Struct, frozen=True, gc=False):
    labels: Labels = field(name="metric")
    point: tuple[float, str] = field(default=(0, "NaN"), name="value")
    points: list[tuple[float, str]] = field(default_factory=list, name="values")  # of a range

    @property
    def value(self) -> float:
        return float(self.point[1])


class _Vector(Struct):
    result: list[Sample] | None = None


class Prometheus:
    """Safe to share between threads. A partial answer is an error."""

    def __init__(self, access: PrometheusAccess) -> None:
        self.url = _checked_url(access.url)
        if access.ca_cert and not access.ca_cert.is_file():
            raise InputError(f"prometheus_ca_cert: {access.ca_cert} does not exist.")
        self._pool = urllib3.PoolManager(
            maxsize=CONNECTIONS,
            headers=_headers(access),
            ca_certs=access.ca_cert and str(access.ca_cert),
            timeout=urllib3.Timeout(connect=CONNECT_SECONDS, read=QUERY_SECONDS),
        )

    def query(self, promql: str, at: float) -> list[Sample]:
        return self._call("POST", "query", _Vector, query=promql, time=f"{at:.3f}").result or []

    def query_range(self, promql: str, start: int, end: float, step: int) -> list[Sample]:
        return self._call("POST", "query_range", _Vector, query=promql, start=start, end=end, step=step).result or []

    def series(self, selector: str, start: int, end: int) -> list[Labels]:
        """From the index, so no sample is read."""
        return list(self._call("POST", "series", list[Labels], **{"match[]": selector}, start=start, end=end) or ())

    def label_values(self, label: str, selector: str, start: int, end: int) -> list[str]:
        found = self._call("GET", f"label/{label}/values", list[str], **{"match[]": selector}, start=start, end=end)
        return sorted(found or ())

    def _call(self, method: str, path: str, data_type: Any, **parameters: object) -> Any:
        response = self._send(method, path, urlencode({**parameters, "partial_response": "false"}))
        if response.status != 200:
            raise self._refusal(response)
        try:
            answer = msgspec.json.decode(response.data, type=_answer_type(data_type))
        except msgspec.DecodeError as error:
            raise HeadroomError(f"The answer of {self.url} is not a list of series: {error}.") from error
        # Remarks on the query itself start with PromQL; any other warning is about data that is missing.
        warnings = [warning for warning in answer.warnings or () if not warning.startswith("PromQL ")]
        if warnings or answer.isPartial or answer.status != "success":
            raise HeadroomError(f"{self.url} gave a partial answer: {'; '.join(warnings) or 'it did not say why'}.")
        return answer.data

    def _send(self, method: str, path: str, form: str) -> Any:
        """Redirects are not followed, so credentials go to one address only."""
        retries = urllib3.Retry(
            connect=1,
            read=1,
            other=0,
            status=3,
            status_forcelist=(429, 502),
            allowed_methods=None,
            backoff_factor=0.3,
            raise_on_status=False,
            respect_retry_after_header=False,
        )
        url = f"{self.url}/api/v1/{path}"
        try:
            if method == "GET":
                return self._pool.request(method, f"{url}?{form}", retries=retries, redirect=False)
            return self._pool.request(method, url, body=form, retries=retries, redirect=False)
        except urllib3.exceptions.HTTPError as error:
            cause = re.sub(r"^\S*Connection[^)>]*[)>]: ", "", str(getattr(error, "reason", error)))
            hint = " Set prometheus_ca_cert." if "CERTIFICATE_VERIFY" in cause else ""
            raise HeadroomError(f"Prometheus at {self.url} gave no whole answer: {cause}.{hint}") from error

    def _refusal(self, response: Any) -> HeadroomError:
        try:
            said = str(msgspec.json.decode(response.data)["error"])
        except (msgspec.DecodeError, KeyError, TypeError):
            said = response.data[:200].decode(errors="replace")
        if 300 <= response.status < 400:
            said = f"a redirect to {response.headers.get('Location', '').partition('?')[0]}"
        kind = TooLargeError if response.status != 429 and _TOO_LARGE.search(said) else HeadroomError
        said = printable(said).strip().rstrip(".")
        return kind(
            f"Prometheus at {self.url} answered HTTP {response.status}: {said}.{_HINTS.get(response.status, '')}"
        )


def equals(labels: Mapping[str, object]) -> list[str]:
    """Matchers in which the values stay text."""
    for name in labels:
        if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
            raise InputError(f"{name!r} is not the name of a Prometheus label.")
    return [f"{name}={_string(str(value))}" for name, value in labels.items()]


def one_of(label: str, values: Iterable[str]) -> str:
    escaped = (re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", value) for value in values)
    return f"{label}=~{_string('|'.join(escaped))}"


def _string(text: str) -> str:
    return msgspec.json.encode(text).decode()


def _checked_url(url: str) -> str:
    try:
        parts = urlsplit(url.strip())
    except ValueError:
        parts = urlsplit("")
    if parts.scheme not in ("http", "https") or not parts.hostname or "@" in parts.netloc or parts.query:
        raise InputError(
            "prometheus_url must be like http://host:9090 or https://host/prefix. "
            "Credentials go in prometheus_token, or prometheus_username and prometheus_password."
        )
    return parts.geturl().rstrip("/")


def _headers(access: PrometheusAccess) -> dict[str, str]:
    basic = f"{access.username}:{access.password or ''}" if access.username else None
    headers = urllib3.make_headers(accept_encoding="gzip", user_agent=MANAGER, basic_auth=basic)
    headers["Content-Type"] = "application/x-www-form-urlencoded"
    if access.token:
        headers["Authorization"] = f"Bearer {access.token.strip()}"
    if access.tenant:
        headers["X-Scope-OrgID"] = access.tenant
    if not all(value.isascii() and value.isprintable() for value in headers.values()):
        raise InputError("prometheus_token and prometheus_tenant must each be one line of ASCII text.")
    return dict(headers)


@functools.cache
def _answer_type(data_type: Any) -> Any:
    optional = [("data", data_type | None, None), ("warnings", list[str] | None, None), ("isPartial", bool, False)]
    return msgspec.defstruct("Answer", [("status", str), *optional])
