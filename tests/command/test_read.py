"""`files` and `read` on Partita's datasets."""

import io
import json
import operator
import random
import subprocess
from datetime import UTC, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

MARKER = "__HIVE_DEFAULT_PARTITION__"
DAYS = [{"type": unit, "source": "ts"} for unit in ("year", "month", "day")]
BY_KEY = {"type": "hash", "source": "key", "buckets": 16}


def millis(*parts, zone=UTC):
    return int(datetime(*parts, tzinfo=zone).timestamp() * 1000)


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.fixture
def write(partita):
    def run(strategy, records, *flags):
        partita("write", "-s", json.dumps(strategy), "-o", "d", *flags, stdin=lines(records))

    return run


@pytest.fixture
def read(partita):
    def run(text=None, *flags):
        done = partita("read", "d", *(["-f", text] if text else []), *flags)
        return [json.loads(line) for line in done.out.split("\n")[:-1]]

    return run


@pytest.fixture
def folders(partita):
    def run(text, *flags):
        paths = partita("files", "d", "-f", text, *flags).out.splitlines()
        return [str(Path(path).parent.relative_to("d")) for path in paths]

    return run


def ids(records):
    return sorted(record["id"] for record in records)


FIELDS = [
    DAYS,
    DAYS[1:2],
    DAYS[2:] + [{"type": "hour", "source": "ts"}],
    [{"type": "minute", "source": "ts"}],
    [{"type": "dateFormat", "source": "ts", "name": "f", "format": "dd-MM-yyyy"}],
    [{"type": "dateFormat", "source": "ts", "name": "w", "format": "YYYY-ww"}],
    [{"type": "dateMacro", "source": "ts", "name": "m", "macro": "yyyyMMdd~1d-1d"}],
    [{"transform": "day", "source": "ts"}],
    [{"transform": "month", "source": "ts"}],
    [{"type": "hash", "source": "key", "buckets": 3}],
    [{"transform": "bucket[3]", "source": "n"}],
    [{"type": "identity", "source": "key"}],
    [{"transform": "truncate[1]", "source": "key"}],
    [{"transform": "truncate[7]", "source": "n"}],
    [{"type": "range", "source": "n", "size": 10}],
    [{"transform": "void", "source": "x"}],
]
KEYS = ["", "a", "ab", "b", "null", "a/b", "é", "it's", MARKER]
ZONES = ["UTC", "America/New_York", "Australia/Lord_Howe", "Asia/Kathmandu", "-03:30"]
TURNS = [millis(2023, 12, 31, 23), millis(2024, 3, 10, 7), millis(2024, 11, 3, 6), 0]
TESTS = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def random_value(rng, column):
    return {
        "ts": lambda: rng.choice(TURNS) + rng.randint(-60, 60) * 1_800_000 + rng.randint(-1, 1),
        "key": lambda: rng.choice(KEYS),
        "n": lambda: rng.randint(-25, 25),
        "x": lambda: rng.randint(-8, 8) / 4,
    }[column]()


def literal(column, value):
    if column == "ts":
        value = (datetime.fromtimestamp(0, UTC) + timedelta(milliseconds=value)).isoformat()
    return "'" + str(value).replace("'", "''") + "'"


def random_term(rng):
    """A term, and the same test in Python."""
    column = rng.choice(["ts", "ts", "key", "n", "x"])
    a, b = sorted(random_value(rng, column) for _ in range(2))
    first, second = literal(column, a), literal(column, b)
    text, test = rng.choice(
        [(f"{sign} {first}", lambda v, t=test: t(v, a)) for sign, test in TESTS.items()]
        + [(f"between {first} and {second}", lambda v: a <= v <= b)] * 3
        + [(f"in ({first}, {second})", lambda v: v in (a, b))]
        + [(f"not in ({first}, {second})", lambda v: v not in (a, b))]
        + [("is not null", lambda v: True), ("is null", lambda v: False)]
    )
    return f"{column} {text}", lambda r: text == "is null" if r[column] is None else test(r[column])


def random_field_term(rng, name, values):
    """The same for a partition field, given its value in each record."""
    sign, test = rng.choice(list(TESTS.items()))
    chosen = rng.choice([value for value in values if value is not None])
    return (
        f"{name} {sign} {chosen}",
        lambda r: (v := values[r["id"]]) is not None and test(v, chosen),
    )


@pytest.mark.parametrize("seed", range(24))
def test_a_pruned_read_equals_a_full_read_plus_the_filter(partita, write, read, seed):
    rng = random.Random(seed)
    chosen = [
        field for group in [FIELDS[seed % len(FIELDS)], rng.choice(FIELDS)] for field in group
    ]
    chosen.append(rng.choice([*DAYS, {"transform": "day", "source": "ts"}]))
    fields = [{**field, "name": f"p{i}"} for i, field in enumerate(chosen)]
    strategy = {"zone": rng.choice(ZONES), "paths": rng.choice(["hive", "kite"]), "fields": fields}
    schema = {"id": "long", "ts": "long", "key": "string", "n": "long", "x": "double"}
    records = [
        {"id": i} | {c: random_value(rng, c) if rng.random() > 0.1 else None for c in [*schema][1:]}
        for i in range(120)
    ]
    flags = ["--schema", json.dumps(schema), "--format", ["parquet", "jsonl", "csv"][seed % 3]]
    write(strategy, records[:80], *flags)
    write(strategy, records[80:], *flags, "--mode", "append")
    assert sorted(read(), key=lambda record: record["id"]) == records
    routed = partita("eval", "-s", json.dumps(strategy), *flags[:2], stdin=lines(records)).out
    last_field = [json.loads(line)["values"][-1] for line in routed.splitlines()]
    for _ in range(10):
        terms = [random_term(rng) for _ in range(rng.randint(1, 2))]
        if rng.random() < 0.3:
            terms.append(random_field_term(rng, fields[-1]["name"], last_field))
        text = " and ".join(text for text, _ in terms)
        assert ids(read(text)) == ids(r for r in records if all(t(r) for _, t in terms)), text


@pytest.mark.parametrize("zone", ["UTC", "America/New_York"])
@pytest.mark.parametrize("first", [(2023, 12, 30), (2024, 3, 9), (2024, 11, 2)])
def test_three_days_and_one_key_are_three_partitions(partita, write, read, folders, zone, first):
    start = millis(*first, zone=ZoneInfo(zone))
    records = [
        {"id": i, "ts": start + (i // 40 - 24) * 3_600_000, "key": f"user{i % 40}"}
        for i in range(40 * 120)
    ]
    write({"zone": zone, "fields": [*DAYS, BY_KEY]}, records)
    days = [(datetime(*first) + timedelta(n)).date() for n in range(4)]
    end = millis(*days[3].timetuple()[:3], zone=ZoneInfo(zone))
    for span in (f"ts between {days[0]} and {days[2]}", f"ts >= {days[0]} and ts < {days[3]}"):
        text = f"{span} and key = user7"
        assert [folder.rsplit("/", 1)[0] for folder in folders(text)] == [
            f"{day:year=%Y/month=%m/day=%d}" for day in days[:3]
        ]
        assert read(text) == [r for r in records if start <= r["ts"] < end and r["key"] == "user7"]
    report = partita("files", "d", "-f", text, "--explain").err.splitlines()
    assert report[0].startswith("kept 3 of ")
    assert report[-1].split(maxsplit=2)[1:] == ["3", "key = user7"]


def test_a_month_without_a_year_is_read_across_new_year(write, read, folders):
    months = [(2023, m) for m in range(9, 13)] + [(2024, m) for m in range(1, 5)]
    write(DAYS[1:2], [{"id": m, "ts": millis(y, m, 15)} for y, m in months])
    text = "ts between 2023-11-01 and 2024-02-29"
    assert ids(read(text)) == [1, 2, 11, 12]
    assert folders(text) == ["month=01", "month=02", "month=11", "month=12"]


@pytest.mark.parametrize("stored", ["parquet", "jsonl", "csv"])
@pytest.mark.parametrize("name", ["v", "v_copy"])
def test_null_and_its_look_alikes(write, read, stored, name):
    values = ["Null", None, "Ng", "", MARKER]
    records = [{"id": i, "v": v} for i, v in enumerate(values)]
    write([{"type": "identity", "source": "v"}], records, "--format", stored)
    assert ids(read(f"{name} is null")) == [1]
    assert ids(read(f"{name} is not null")) == [0, 2, 3, 4]
    for i in (0, 3, 4):
        assert read(f"{name} = '{values[i]}'") == [records[i]]


def test_a_file_is_pruned_by_its_own_times(partita, write):
    for day in (1, 20):
        write(DAYS[:2], [{"ts": millis(2024, 2, day)}], "--mode", "append")
    assert len(partita("files", "d", "-f", "month = 2").out.splitlines()) == 2
    assert len(partita("files", "d", "-f", "ts > 2024-02-10").out.splitlines()) == 1


def test_new_zone_rules_hide_no_row(partita, tmp_path):
    """The zone database is swapped for one in which the zone has moved by eight hours."""
    for name, source in [("old", "Asia/Shanghai"), ("new", "UTC")]:
        (tmp_path / name / "Asia").mkdir(parents=True)
        (tmp_path / name / "Asia/Shanghai").symlink_to(f"/usr/share/zoneinfo/{source}")
    strategy = json.dumps({"zone": "Asia/Shanghai", "fields": DAYS})
    record = lines([{"ts": millis(2024, 2, 29, 20)}])
    old, new = ({"TZDIR": str(tmp_path / name)} for name in ("old", "new"))
    partita("write", "-s", strategy, "-o", "d", stdin=record, env=old)
    assert "day=29" in partita("eval", "-s", strategy, stdin=record, env=new).out
    assert "day=01" in partita("files", "d", "-f", "ts = 2024-02-29", env=new).out
    assert partita("read", "d", "-f", "ts = 2024-02-29", env=new).out.count("\n") == 1
    assert partita("read", "d", "-f", "ts = 2024-03-01", env=new).out == ""


def test_provided_fields_come_from_the_folders(write, read):
    strategy = [{"type": "provided", "name": "v", "values": "int"}, DAYS[0]]
    for v in (1, 2):
        records = [{"id": 10 * v + i, "ts": 0} for i in range(2)]
        write(strategy, records, "--set", f"v={v}", "--mode", "append")
    assert read("v = 2 and id > 20") == [{"id": 21, "ts": 0}]
    assert read("id = 10", "--columns", "v,year,id") == [{"v": 1, "year": "1970", "id": 10}]


def test_columns_and_formats(partita, write, read):
    records = [{"id": i, "ts": 0, "user": {"name": f"n,{i}"}} for i in range(3)]
    write(DAYS, records)
    assert read("id = 1", "--columns", "user.name, ts") == [{"user.name": "n,1", "ts": 0}]

    def output(text, form):
        return partita("read", "d", "-f", text, "--format", form).stdout

    assert output("id = 1", "csv") == b'id,ts,user\n1,0,"{""name"":""n,1""}"\n'
    assert output("year = 1", "tsv") == b"id\tts\tuser\n"
    assert pq.read_table(io.BytesIO(output("id > 0", "parquet"))).to_pylist() == records[1:]
    assert pq.read_table(io.BytesIO(output("year = 1", "parquet"))).column_names == [*records[0]]
    assert pa.ipc.open_file(output("id < 2", "arrow")).read_all().to_pylist() == records[:2]


@pytest.mark.parametrize("stored", ["parquet", "jsonl", "csv"])
def test_columns_that_later_writes_add_or_omit(partita, write, read, stored):
    write(DAYS, [{"ts": 0, "a": 1}], "--format", stored)
    write(DAYS, [{"b": "x", "ts": 1}], "--format", stored, "--mode", "append")
    assert partita("read", "d", "--format", "csv").out == "ts,a,b\n0,1,\n1,,x\n"
    assert [record["ts"] for record in read("b is null")] == [0]
    assert read("ts = 0", "--columns", "b") == [{"b": None}]


def test_a_read_under_way_finishes_on_its_own_commit(binary, tmp_path, write, read):
    records = [{"id": i, "ts": i // 500 * 86_400_000, "pad": "x" * 200} for i in range(10_000)]
    write(DAYS, records)
    command = [binary, "read", tmp_path / "d", "--threads", "1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as reader:
        first = reader.stdout.readline()
        write(DAYS, [{**record, "id": -1} for record in records[::500]], "--mode", "replace")
        assert [json.loads(line) for line in [first, *reader.stdout]] == records
    assert reader.returncode == 0
    assert ids(read()) == [-1] * 20


def test_errors(partita, write, tmp_path):
    write(DAYS, [{"ts": 0, "city": "x"}, {"ts": millis(2024, 1, 1), "city": "y"}])
    assert "city" in partita("files", "d", "-f", "cty = x", code=2).err
    assert "city" in partita("read", "d", "--columns", "cty", code=2).err
    assert "strategy" in partita("read", "d", "-s", json.dumps(DAYS[:1]), code=4).err
    assert "nowhere" in partita("files", "nowhere", code=4).err
    lost = partita("files", "d", "-f", "year = 1970").out.strip()
    (tmp_path / lost).unlink()
    assert lost in partita("read", "d", code=4).err
    assert partita("read", "d", "-f", "year = 2024").out.count("\n") == 1


def test_a_dataset_without_records(write, read):
    write(DAYS, [])
    assert read("ts > 2024-01-01") == []


def test_workers_share_a_read_by_listing_files(partita, write):
    records = [{"key": key, "a, b": key * 2} for key in range(40)]
    write([BY_KEY], records)
    files = partita("files", "d", "--null").out.split("\0")[:-1]
    shares = [
        partita("read", "d", "--listed", "--column", "a, b", stdin="\0".join(share)).out
        for share in (files[:3], files[3:], [])
    ]
    assert shares[0] and shares[1] and not shares[2]
    found = sorted(json.loads(line)["a, b"] for line in "".join(shares).splitlines())
    assert found == list(range(0, 80, 2))

    write([BY_KEY], records, "--mode", "replace")
    stale = partita("read", "d", "--listed", stdin=files[0], code=4)
    assert not stale.out and "start the read again" in stale.err
