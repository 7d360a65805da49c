"""Trigger rules and calendars."""

import calendar
import json
import random
import re
import shlex
from datetime import date, timedelta
from pathlib import Path

import pytest

WEEKDAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
GOLDEN_WEEK = {
    "holidays": ["2024-10-01", "2024-10-02", "2024-10-03", "2024-10-04", "2024-10-07"],
    "workdays": ["2024-09-29", "2024-10-12"],
    "tags": {"close": ["2024-09-30"], "audit": ["2024-10-08"]},
}


@pytest.fixture
def trigger(partita):
    def run(rule, *flags, at=None, days=None, code=0):
        words = ["trigger", rule if isinstance(rule, str) else json.dumps(rule), *flags]
        words += ["--execution-time", at] if at else []
        words += ["--calendar", json.dumps(days)] if days is not None else []
        return partita(*words, code=code)

    return run


def test_the_manual_examples(partita):
    page = (Path(__file__).parents[2] / "docs/triggers.md").read_text()
    examples = re.findall(r"^\$ partita (.*)\n((?:[^$`].*\n)*)", page, re.MULTILINE)
    assert len(examples) == 5
    for command, shown in examples:
        done = partita(*shlex.split(command), code=int("does not fire" in shown))
        assert done.out + done.err == shown


def is_workday(day, days):
    if str(day) in days["workdays"]:
        return True
    return str(day) not in days["holidays"] and WEEKDAYS[day.weekday()] not in days["weekend"]


def holds(condition, today, days, manual, clock="execution"):
    clock = condition.get("clock", clock)
    day = today - timedelta(clock == "business")
    ((kind, wanted),) = ((k, v) for k, v in condition.items() if k != "clock")
    month = [day.replace(day=n + 1) for n in range(calendar.monthrange(day.year, day.month)[1])]
    if kind in ("all", "any"):
        results = [holds(inner, today, days, manual, clock) for inner in wanted]
        return all(results) if kind == "all" else any(results)
    if kind in ("day", "workday"):
        counted = [d for d in month if kind == "day" or is_workday(d, days)]
        return any([day] == (counted[-1:] if n == "last" else counted[n - 1 : n]) for n in wanted)
    return {
        "not": lambda: not holds(wanted, today, days, manual, clock),
        "month": lambda: day.month in wanted,
        "weekday": lambda: WEEKDAYS[day.weekday()] in wanted,
        "dateType": lambda: is_workday(day, days) == (wanted == "workday"),
        "tag": lambda: any(str(day) in days["tags"][tag] for tag in wanted),
        "task": lambda: manual == (wanted == "manual"),
    }[kind]()


def random_condition(rng, depth):
    kinds = {
        "month": lambda: rng.sample(range(1, 13), 5),
        "weekday": lambda: rng.sample(WEEKDAYS, 3),
        "day": lambda: [*rng.sample(range(1, 32), 6), rng.choice(["last", 31])],
        "workday": lambda: [*rng.sample(range(1, 25), 4), rng.choice(["last", 1])],
        "dateType": lambda: rng.choice(["workday", "holiday"]),
        "tag": lambda: rng.sample(["a", "b", "c"], rng.randint(1, 2)),
        "task": lambda: rng.choice(["timed", "manual"]),
    }
    if depth and rng.random() < 0.7:
        kinds = {
            "all": lambda: [random_condition(rng, depth - 1) for _ in range(2)],
            "any": lambda: [random_condition(rng, depth - 1) for _ in range(3)],
            "not": lambda: random_condition(rng, depth - 1),
        }
    kind = rng.choice(list(kinds))
    clock = {"clock": rng.choice(["business", "execution"])} if rng.random() < 0.3 else {}
    return {kind: kinds[kind](), **clock}


@pytest.mark.parametrize("seed", range(40))
def test_random_rules_agree_with_a_plain_model(trigger, seed):
    rng = random.Random(seed)
    span = [date(2023, 11, 20) + timedelta(n) for n in range(150)]
    listed = [str(day) for day in rng.sample(span, 40)]
    days = {
        "weekend": rng.sample(WEEKDAYS, rng.randint(0, 3)),
        "holidays": listed[:30],
        "workdays": listed[30:],
        "tags": {tag: [str(day) for day in rng.sample(span, 20)] for tag in "abc"},
    }
    when, manual = random_condition(rng, 2), rng.random() < 0.5
    expected = [f"{day}\tds={day:%Y%m%d}" for day in span if holds(when, day, days, manual)]
    flags = ["--preview", f"{span[0]}..{span[-1]}", *["--manual"] * manual]
    rule = {"filter": "ds=$[yyyyMMdd]", "when": when}
    assert trigger(rule, *flags, days=days, code=int(not expected)).out.splitlines() == expected


@pytest.mark.parametrize(
    ("when", "at", "reasons"),
    [
        ({"month": [1, 7]}, "2024-10-08", ["is in October", "wants January or July"]),
        ({"weekday": "Friday"}, "2024-10-08", ["is a Tuesday", "wants a Friday"]),
        ({"day": [15, "last"]}, "2024-10-08", ["is day 8", "day 15 or the last day"]),
        ({"dateType": "workday"}, "2024-10-07", ["is a holiday", "wants a workday"]),
        ({"dateType": "holiday"}, "2024-10-12", ["is a workday", "wants a holiday"]),
        ({"workday": [1]}, "2024-10-12", ["is workday 5", "wants workday 1"]),
        ({"workday": [1]}, "2024-10-01", ["is a holiday"]),
        ({"tag": ["close"]}, "2024-10-08", ['has the tag "audit"', 'wants the tag "close"']),
        ({"task": "manual"}, "2024-10-08", ["the run is timed", "wants a manual run"]),
        ({"not": {"weekday": ["tue"]}}, "2024-10-08", ["is a Tuesday", "excludes a Tuesday"]),
        ({"day": [8], "clock": "business"}, "2024-10-08", ["business date 2024-10-07 is day 7"]),
        ({"any": [{"day": [1]}, {"month": [2]}]}, "2024-10-08", ["day 1", "February"]),
    ],
)
def test_it_says_why_it_does_not_fire(trigger, when, at, reasons):
    done = trigger({"filter": "ds=1", "when": when}, at=at, days=GOLDEN_WEEK, code=1)
    assert done.out == ""
    assert all(reason in done.err for reason in reasons), done.err


def test_conditions_that_hold_are_no_reason(trigger):
    when = {"all": [{"day": [8]}, {"task": "manual"}]}
    assert "day" not in trigger({"when": when}, at="2024-10-08", code=1).err
    assert trigger({"when": when}, "--manual", at="2024-10-08").out == ""


def test_the_date_is_that_of_the_zone(trigger):
    rule = {"filter": "ds=$[yyyyMMdd]", "when": {"day": [1]}}
    trigger(rule, at="2024-02-29T17:30Z", code=1)
    assert trigger(rule, "--zone", "Asia/Shanghai", at="2024-02-29T17:30Z").out == "ds=20240301\n"


def test_a_preview_keeps_the_time_of_day_across_a_clock_change(trigger):
    flags = ["--zone", "America/New_York", "--preview", "2024-03-09 23:30..2024-03-11"]
    assert trigger({"filter": "t=$[ddHHmm]"}, *flags).out.splitlines() == [
        f"2024-03-{day}\tt={day}2330" for day in ("09", "10", "11")
    ]


def test_a_calendar_covers_only_its_years(trigger):
    rule = {"when": {"dateType": "workday"}}
    assert "2025" in trigger(rule, at="2025-01-02", days=GOLDEN_WEEK, code=2).err
    trigger(rule, at="2025-01-02", days={**GOLDEN_WEEK, "years": [2024, 2025]})
    trigger(rule, at="2025-01-05", days={"weekend": ["fri", "sat"]})
    trigger({"when": {"day": [2]}}, at="2025-01-02", days=GOLDEN_WEEK)


def test_given_partitions(trigger):
    paths = ["m=03/city=a%2Fb", "m=3/city=x", "m=10/city=x", "m=__HIVE_DEFAULT_PARTITION__/city=x"]
    flags = [word for path in paths for word in ("--partition", path)]

    def fired(text):
        done = trigger({"filter": text}, *flags, at="2024-03-05", code=None)
        assert done.returncode == int(not done.out), done.err
        return [paths.index(line) for line in done.out.splitlines()]

    assert fired("m=$[MM]") == [0, 1]
    assert fired("m='03'") == [0]
    assert fired("m > 9") == [2]
    assert fired("m not in (3)") == [2]
    assert fired("m is null") == [3]
    assert fired("city='a/b'") == [0]
    assert fired("m=4") == []
    assert trigger({}, *flags).out.splitlines() == paths
    assert "m='4'" in trigger({"filter": "m=4"}, *flags, code=1).err
    assert "city" in trigger({"filter": "cty=x"}, *flags, code=2).err


def test_the_partitions_of_the_last_commit(partita, trigger):
    strategy = '[{"type": "dateFormat", "source": "ts", "name": "ds", "format": "yyyyMMdd"}]'
    partita("write", "-s", strategy, "-o", "d", stdin='{"ts": "2022-04-03T10:00:00Z"}\n')
    for text in ("ds=$[yyyyMMdd-1M]", "ts=$[yyyy-MM-dd-1M]"):
        assert trigger({"filter": text}, "--dataset", "d", at="2022-05-03").out == "ds=20220403\n"
    partita("write", "-o", "d", "--mode", "append", stdin='{"ts": "2022-05-03T10:00:00Z"}\n')
    trigger({"filter": "ds=$[yyyyMMdd-1M]"}, "--dataset", "d", at="2022-05-03", code=1)


@pytest.mark.parametrize(
    ("rule", "days", "words"),
    [
        ('{"when":\n{"day": [1}}', None, ["line 2"]),
        ({"wen": {}}, None, ["wen", "when"]),
        ({"when": {}}, None, ["no condition"]),
        ({"when": {"day": [1], "month": [1]}}, None, ["all"]),
        ({"when": {"all": [{"day": [1]}, {"day": [32]}]}}, None, ["all", "2", "day", "1 to 31"]),
        ({"when": {"month": [0]}}, None, ["month", "1 to 12"]),
        ({"when": {"weekday": ["thr"]}}, None, ["thr", "thu"]),
        ({"when": {"weekday": [1]}}, None, ["mon"]),
        ({"when": {"day": []}}, None, ["empty"]),
        ({"when": {"task": "cron"}}, None, ["timed", "manual"]),
        ({"when": {"day": [1], "clock": "wall"}}, None, ["business"]),
        ({"when": {"tag": ["close"]}}, None, ["calendar"]),
        ({"when": {"tag": ["clsoe"]}}, GOLDEN_WEEK, ["clsoe", "close"]),
        ({"filter": "ds=${yyyyMMdd-1}"}, None, ["-1d"]),
        ({"filter": "ds>1"}, None, ["="]),
        ({}, {"holidays": ["2023-02-29"]}, ["holidays", "2023-02-29"]),
        ({}, {"holidays": ["01/02/2024"]}, ["year first"]),
        ({}, {"holiday": []}, ["holidays"]),
        ({}, {"holidays": ["2024-01-01"], "workdays": ["2024-01-01"]}, ["2024-01-01", "both"]),
    ],
)
def test_a_malformed_rule_or_calendar_names_the_place_and_cause(trigger, rule, days, words):
    message = trigger(rule, days=days, code=2).err
    assert all(word in message for word in words), message


def test_files_as_people_save_them(trigger, tmp_path):
    (tmp_path / "r.json").write_bytes(b'\xef\xbb\xbf{"When":\r\n{"datetype": "Holiday"}}')
    (tmp_path / "c.json").write_bytes(b'\xef\xbb\xbf{"holidays":\r\n["2024/10/1", 20241002]}')
    done = trigger("r.json", "--calendar", "c.json", "--preview", "20240930..20241003")
    assert done.out.splitlines() == ["2024-10-01", "2024-10-02"]


def test_limits(trigger):
    def nested(depth):
        return '{"when":' + '{"not":' * (depth - 2) + '{"task":"timed"}' + "}" * (depth - 1)

    trigger(nested(128))
    assert "128" in trigger(nested(129), code=2).err


@pytest.mark.parametrize(
    "flags",
    [
        ["--preview", "2024-01-01"],
        ["--preview", "2024-02-01..2024-01-01"],
        ["--preview", "2024-01-01..2024-02-01", "--business-date", "2024-01-01"],
        ["--partition", "20240101"],
        ["--partition", "ds=1", "--dataset", "."],
    ],
)
def test_bad_flags(trigger, flags):
    trigger({"filter": "ds=1"}, *flags, code=2)
