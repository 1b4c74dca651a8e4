import csv
import io
import random
import re
from datetime import UTC, datetime, timedelta, timezone

import pytest
from ansible_collections.headroom.k8s.plugins.module_utils._io.csv_output import to_csv
from ansible_collections.headroom.k8s.plugins.module_utils._io.usage.csv_history import read_csv_history
from ansible_collections.headroom.k8s.plugins.module_utils._model.errors import InputError
from ansible_collections.headroom.k8s.plugins.module_utils._model.usage import ContainerId, one_a_day
from support.usage import COLUMNS, DAY, START, Trace, daily_wave, write_usage

WEB = ContainerId("shop", "web", "app")
TRACE = Trace("shop", "web", daily_wave(0.5), daily_wave(5e8), first=11, last=13, step=3600)  # 12 and 13 March
HEADER = ",".join(COLUMNS[:6])


@pytest.fixture
def read(tmp_path):
    def read(text, name="usage.csv", **options):
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return read_csv_history(tmp_path / name, **options)

    return read


def spelled(time=str, cores=str, size=str, separator=",", header=COLUMNS, trace=TRACE):
    text = io.StringIO()
    rows = [(time(row[0]), *row[1:4], cores(row[4]), size(row[5]), row[6]) for row in trace.rows()]
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows([header, *rows])
    return text.getvalue()


def formatted(pattern, zone=UTC):
    return lambda time: datetime.fromtimestamp(time, zone).strftime(pattern)


def test_a_day_holds_the_mean_the_95th_percentile_and_the_peak(read):
    rows = [f"{START + 300 * i},shop,web,app,{i / 100},{1000 * (i + 1)}" for i in range(101)]
    history = read("\n".join([HEADER, *rows]))
    (day,) = history.containers[WEB]
    assert (day.cpu_mean, day.cpu_busy, day.memory_mean, day.memory_peak) == pytest.approx((0.5, 0.95, 51e3, 101e3))
    assert (day.seconds, history.start, history.end, history.coverage) == (30300, START, START + 30300, 1)


SAVED = {
    "iso": spelled(formatted("%Y-%m-%dT%H:%M:%SZ")),
    "offset": spelled(formatted("%Y-%m-%dT%H:%M:%S%z", timezone(timedelta(hours=-5)))),
    "no seconds": spelled(formatted("%Y-%m-%d %H:%M")),
    "milliseconds": spelled(lambda time: time * 1000),
    "day numbers": spelled(lambda time: f"{time / DAY + 25569:.8f}"),
    "american": spelled(formatted("%-m/%-d/%Y %-I:%M %p")),
    "british": spelled(formatted("%d/%m/%y %H:%M")),
    "german": spelled(
        formatted("%d.%m.%Y %H:%M"),
        lambda cores: str(cores).replace(".", ","),
        lambda size: f"{size:,}".replace(",", "."),
        ";",
    ),
    "grouped": spelled(size=lambda size: f"{size:,}"),
    "tabs": spelled(separator="\t"),
    "capitals": spelled(header=[name.replace("_", " ").title() for name in COLUMNS]),
    "title": '\ufeffUsage, "March"\n\n' + spelled(),
    "windows": spelled().replace("\n", "\r\n"),
    "empty rows": spelled().replace("\n", "\n\n,,,,,,\n"),
    "mixed line ends": spelled().replace("\n", "\r\n", 5),
    "a line of spaces": spelled().replace("web-0\n", "web-0\n   \n", 1),
    "spaces": spelled().replace(",", " , "),
    "joined files": spelled().replace("web-0\n", f"web-0\n{','.join(COLUMNS)}\n", 1),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_people_save_it_reads_the_same(read, form):
    assert read(SAVED[form]) == read(spelled())


def test_an_ambiguous_date_needs_a_format(read):
    early = Trace("shop", "web", first=6, last=8, step=3600)
    text = spelled(formatted("%m/%d/%Y %H:%M"), trace=early)
    with pytest.raises(InputError, match=r"'03/07/2026 00:00' may have its day or its month first.*timestamp_format"):
        read(text)
    assert read(text, timestamp_format="%m/%d/%Y %H:%M").start == START + 6 * DAY


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (f"{START},a,b,c,-0.1,1000", "row 2 below the header, cpu_cores '-0.1'"),
        (f"{START},a,b,c,inf,1000", "cpu_cores 'inf'"),
        (f"{START},a,b,c,250m,1000", "cpu_cores '250m'"),
        (f"{START},a,b,c,1,524.288", "memory_bytes '524.288'"),
        ("1.77232E+09,a,b,c,1,1000", r"timestamp '1.77232E\+09'"),
        ("soon,a,b,c,1,1000", "timestamp 'soon'"),
        (",a,b,c,1,1000", "timestamp is empty"),
        (f"{START},a,,c,1,1000", "workload is empty"),
        (f"{START},a,b,c,0,5,1000", "Line: 3"),
        (f"{START},a,b", "Line: 3"),
        (f"{START},a,B,c,1,1000", "'a/B/c' and 'a/b/c' look like one container"),
    ],
)
def test_a_bad_row_is_named(read, row, message):
    with pytest.raises(InputError, match=message):
        read(f"{HEADER}\n{START},a,b,c,1,1000\n{row}\n{START + 300},a,b,c,1,1000\n")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no header row"),
        (HEADER, "no samples"),
        (HEADER.replace("cpu_cores", "cpu"), "lacks the column cpu_cores"),
        (f"{HEADER},namespace", "namespace appears twice"),
        (spelled().encode("utf-16"), "not UTF-8"),
        (spelled().replace("shop", "caf\xe9").encode("latin-1"), "not UTF-8"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file_is_named(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_a_period_that_ends_at_zero_holds_nothing(read):
    with pytest.raises(InputError, match="no samples from start to end"):
        read(spelled(), end=0)


def test_a_name_is_not_a_pattern(read):
    read(spelled(trace=Trace("other", "one", last=1)), "u1 o'clock.csv")
    assert list(read(spelled(), "u[1] o'clock.csv").containers) == [WEB]


def test_a_gap_is_not_zero_use(read):
    rows = [f"{START + 300 * i},shop,web,app,{('1', '', 'NaN')[i % 3]},1000" for i in range(30)]
    (day,) = read("\n".join([HEADER, *rows])).containers[WEB]
    assert (day.cpu_samples, day.cpu_mean, day.memory_samples) == (10, 1, 30)


def test_coverage_leaves_out_holes_but_not_late_samples(read):
    late = random.Random(1)
    times = [START + 300 * i + late.randrange(20) for i in range(576) if not 100 <= i < 244]
    history = read("\n".join([HEADER, *(f"{time},shop,web,app,1,1000" for time in times)]), end=START + 2 * DAY)
    assert history.coverage == pytest.approx(0.75, abs=0.001)


def test_time_counts_whatever_the_step_and_rows_without_a_pod_are_replicas(tmp_path, read):
    traces = [Trace("shop", "web", last=1, step=60, pod=name) for name in "ab"] + [
        Trace("shop", "db", last=1, step=3600)
    ]
    with_pods = write_usage(tmp_path / "pods.csv", traces).read_text()
    for text in (with_pods, with_pods.replace(",pod", ",remark"), re.sub(r",[ab]\n", ",\n", with_pods)):
        seconds = {key.workload: one_a_day(days)[0].seconds for key, days in read(text).containers.items()}
        assert seconds == {"web": 2 * DAY, "db": DAY}


def test_memory_in_mebibytes_and_rows_too_close_to_tell_apart_are_named(read):
    assert read(spelled()).gaps == []
    (gap,) = read(spelled(trace=Trace("shop", "web", memory=512, last=0.1))).gaps
    assert "No memory_bytes is above 512" in gap
    rapid = spelled(trace=Trace("shop", "web", last=0.01, step=5))
    assert read(rapid).gaps == []
    (gap,) = read(rapid.replace(",pod", ",remark")).gaps
    assert "count as replicas" in gap


def test_a_repeated_row_of_one_pod_counts_once(read):
    doubled = spelled() + spelled().partition("\n")[2]
    assert [day.seconds for day in read(doubled).containers[WEB]] == [DAY, DAY]


def test_written_formulas_stay_text():
    text = to_csv(["name", "saving"], [["=1+1", -2], [" @x", None], ["<script>, a", 0.5]])
    assert text.splitlines() == ["name,saving", "'=1+1,-2", "' @x,", '"<script>, a",0.5']
