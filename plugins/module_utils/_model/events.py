"""Events: the cluster's own words."""

from __future__ import annotations

from datetime import datetime

from .meta import KubeObject, Wire
from .redaction import redact_message
from .storage import ObjectReference


class EventSource(Wire, frozen=True):
    component: str = ""


class EventSeries(Wire, frozen=True):
    last_observed_time: datetime | None = None


class Event(KubeObject, frozen=True):
    kind = "Event"
    plural = "events"

    involved_object: ObjectReference = ObjectReference()
    type: str = ""
    reason: str = ""
    message: str = ""
    source: EventSource = EventSource()
    reporting_component: str = ""
    last_timestamp: datetime | None = None
    event_time: datetime | None = None
    series: EventSeries | None = None

    def __post_init__(self) -> None:
        redact_message(self, self.message)

    @property
    def component(self) -> str:
        return self.reporting_component or self.source.component

    @property
    def last_seen(self) -> datetime | None:
        repeated = self.series.last_observed_time if self.series else None
        return repeated or self.last_timestamp or self.event_time or self.metadata.creation_timestamp
