"""eval, resolve, explain and compile."""

import json
import random
from datetime import UTC, datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

MONTHS = '[{"type": "year", "source": "ts"}, {"type": "month", "source": "ts"}]'
COPY = '[{"type": "identity", "source": "v", "name": "k"}]'
MARCH = '{"ts": 1394000000000, "city": "Oslo"}\n'
MARCH_LINE = '{"path":"year=2014/month=03","values":[2014,3]}\n'


def lines_of(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def parsed(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_a_line_for_a_record(partita):
    assert partita("eval", "-s", MONTHS, stdin=MARCH).out == MARCH_LINE
    assert partita("eval", "-s", MONTHS).out == ""


@pytest.mark.parametrize("threads", [1, 4])
def test_output_keeps_input_order_and_stops_at_a_bad_record(partita, tmp_path, threads):
    times = random.Random(1).choices(range(10**12, 2 * 10**12), k=30_000)
    text = lines_of({"ts": time, "padding": "x" * 200} for time in times)
    (tmp_path / "in.jsonl").write_text(text + '{"ts": 999999999999999999}\n{"ts": tru}\n' + text)
    done = partita("eval", "-s", MONTHS, "--threads", threads, "in.jsonl", code=3)
    dates = (datetime.fromtimestamp(time // 1000, UTC) for time in times)
    assert [line["values"] for line in parsed(done)] == [[d.year, d.month] for d in dates]
    assert "in.jsonl, line 30001" in done.err


def test_output_stops_at_a_malformed_record(partita):
    done = partita("eval", "-s", MONTHS, stdin=MARCH + "{oops}\n" + MARCH, code=3)
    assert done.out == MARCH_LINE
    assert "line 2" in done.err


def test_keys_that_never_repeat(partita):
    keys = range(150_000)
    done = partita("eval", "-s", COPY, "--threads", 1, stdin=lines_of({"v": k} for k in keys) * 2)
    assert done.out == "".join(f'{{"path":"k={k}","values":[{k}]}}\n' for k in keys) * 2


@pytest.mark.parametrize(
    ("type_name", "values"),
    [
        ("string", [None, "", "__HIVE_DEFAULT_PARTITION__", "", None, 'a"\\\n\x01é']),
        ("double", [1.5, 1e300, -0.0, "NaN", "-Infinity", None]),
        ("float", [0.1, "Infinity"]),
        ("boolean", [True, False]),
        ("long", [-(2**63), 2**63 - 1]),
        ("decimal(9,2)", ["14.20"]),
        ("date", ["2024-02-29"]),
        ("timestamptz", ["2024-02-29T10:00:00+00:00"]),
        ("bytes", ["/+8="]),
    ],
)
def test_values_keep_their_json_form(partita, type_name, values):
    schema = json.dumps({"v": type_name})
    done = partita("eval", "-s", COPY, "--schema", schema, stdin=lines_of({"v": v} for v in values))
    assert repr([line["values"][0] for line in parsed(done)]) == repr(values)


def test_a_filter_alone_prints_the_matching_records(partita, tmp_path):
    records = [{"n": 1, "city": "Oslo"}, {"n": 2, "city": "Lima"}, {"n": 3, "city": None}]
    (tmp_path / "in.jsonl").write_text(lines_of(records))
    (tmp_path / "in.csv").write_text("n,city\n1,Oslo\n2,Lima\n3,\n")
    pq.write_table(pa.Table.from_pylist(records), tmp_path / "in.parquet")
    for name in ("in.jsonl", "in.csv", "in.parquet"):
        assert parsed(partita("eval", "-f", "n >= 2", name)) == records[1:]


def test_a_filter_with_a_strategy(partita):
    records = MARCH + '{"ts": 0, "city": "Oslo"}\n{"ts": 1394000000000, "city": "Lima"}\n'
    words = ["-f", "city=Oslo and month=${MM}", "--business-date", "2020-03-01"]
    assert partita("eval", "-s", MONTHS, *words, stdin=records).out == MARCH_LINE


def test_a_clock_from_a_column(partita):
    records = [{"d": "2024-03-31", "ds": "20240229"}, {"d": "2023-03-31", "ds": "20230229"}]
    words = ["-f", "ds=${yyyyMMdd-1M}", "--business-date-column", "d"]
    assert parsed(partita("eval", *words, stdin=lines_of(records))) == records[:1]


def test_a_misspelt_source_is_refused(partita):
    done = partita("eval", "-s", MONTHS, stdin='{"tss": 1}', code=2)
    assert "tss" in done.err


def test_resolve_forms(partita):
    words = ["resolve", "ds=${yyyyMMld-1d} and city='a/b'", "--business-date", "2022-05-10"]
    assert partita(*words).out == "ds='20220530' and city='a/b'\n"
    assert partita(*words, "--json").out == '{"ds":"20220530","city":"a/b"}\n'
    assert partita(*words, "--path").out == "ds=20220530/city=a%2Fb\n"
    for form in ("--json", "--path"):
        assert partita("resolve", "ds is null", form, code=2).out == ""


def test_resolve_warns_apart_from_its_result(partita):
    done = partita("resolve", "h=$[hh]", "--execution-time", "2024-01-01 21:15")
    assert done.out == "h='09'\n"
    assert done.err.startswith("warning: ")


def test_resolve_takes_the_zone_of_a_strategy(partita):
    strategy = f'{{"zone": "Asia/Shanghai", "fields": {MONTHS}}}'
    words = ["$[yyyyMMdd]", "-s", strategy, "--execution-time", "2024-02-29T17:30Z"]
    assert partita("resolve", *words).out == "20240301\n"
    assert partita("resolve", *words, "--zone", "UTC").out == "20240229\n"


def test_a_macro_out_of_range_is_exit_3(partita):
    partita("resolve", "ds=${yyyy+1y}", "--business-date", "9999-01-01", code=3)


@pytest.fixture
def artifact(partita, tmp_path):
    schema = '{"ts": "long", "city": "string"}'
    partita("compile", "-s", MONTHS, "--schema", schema, "-f", "year=${yyyy};", "-o", "a.ptc")
    return tmp_path / "a.ptc"


def test_an_artifact_keeps_its_clocks_open(partita, artifact):
    renamed = artifact.rename(artifact.with_name("no-extension"))
    for year, shown in ((2014, MARCH_LINE), (2015, "")):
        clock = f"--business-date={year}-01-01"
        assert partita("eval", "-s", renamed, clock, stdin=MARCH).out == shown
        assert partita("resolve", "-s", renamed, clock).out == f"year='{year}'\n"


def test_a_filter_adds_to_an_artifacts(partita, artifact):
    def matches(city, date):
        words = ["-f", f"city={city}", "--business-date", date]
        return partita("eval", "-s", artifact, *words, stdin=MARCH).out

    assert matches("Oslo", "20140101") == MARCH_LINE
    assert matches("Lima", "20140101") == matches("Oslo", "20150101") == ""


def test_an_artifact_is_checked_against_the_data(partita, artifact, tmp_path):
    done = partita("eval", "-s", artifact, "--schema", '{"ts": "date"}', code=2)
    assert '"ts" as long, but it is date' in done.err
    assert '"ts"' in partita("eval", "-s", artifact, stdin='{"time": 1}').err
    pq.write_table(pa.table({"time": [1]}), tmp_path / "other.parquet")
    assert '"ts"' in partita("eval", "-s", artifact, "other.parquet", code=2).err


def test_a_damaged_artifact_is_refused(partita, artifact):
    whole = artifact.read_bytes()
    for damaged in (
        b"",
        whole[:3],
        whole[:-1],
        b"[" + whole[1:],
        whole[:40] + b"\xff" + whole[41:],
    ):
        artifact.write_bytes(damaged)
        assert "artifact" in partita("eval", "-s", artifact, stdin=MARCH, code=2).err


def test_compile_takes_types_from_a_sample(partita, artifact, tmp_path):
    (tmp_path / "sample.jsonl").write_text(MARCH)
    words = ["compile", "-s", MONTHS, "-f", "year=${yyyy};", "-o", "b.ptc"]
    assert "--schema" in partita(*words, code=2).err
    partita(*words, "sample.jsonl")
    assert (tmp_path / "b.ptc").read_bytes() == artifact.read_bytes()


def test_a_failed_compile_spoils_nothing(partita, artifact, tmp_path):
    before = artifact.read_bytes()
    strategy = tmp_path / "s.json"
    strategy.write_text(MONTHS)
    partita("compile", "-s", strategy, "--schema", '{"ts": "string"}', "-o", artifact, code=2)
    partita("compile", "-s", strategy, "--schema", '{"ts": "long"}', "-o", strategy, code=2)
    partita("compile", "-s", strategy, "--schema", '{"ts": "long"}', "-o", "no/a.ptc", code=4)
    assert (artifact.read_bytes(), strategy.read_text()) == (before, MONTHS)


def test_explain_needs_no_schema(partita, artifact):
    for words in (["-s", MONTHS], [MONTHS], [artifact], ["-f", "a=1"], ["a=1"]):
        shown = partita("explain", *words).out.lower()
        assert "bytecode" in shown
        assert "optimi" in shown


@pytest.mark.parametrize("text", ["${yyyyMMdd~1d-1d}", "ds=${yyyyMMdd~1d-1d}"])
def test_explain_shows_each_step_of_a_macro(partita, text):
    shown = partita("explain", text, "--business-date", "2022-04-15").out
    places = [shown.index(step) for step in ("2022-04-15", "2022-04-01", "2022-03-31", "20220331")]
    assert places == sorted(places)


def test_explain_takes_types_from_a_sample(partita, tmp_path):
    (tmp_path / "sample.csv").write_text("ts\n2024-02-29\n")
    typed = partita("explain", "-s", MONTHS, "--schema", '{"ts": "date"}').out
    assert partita("explain", "-s", MONTHS, "sample.csv").out == typed
    assert partita("explain", "-s", MONTHS).out != typed


def test_explain_shows_llvm_ir_or_says_why_not(partita):
    done = partita("explain", "-s", MONTHS, "--llvm", code=None)
    assert "define " in done.out if done.returncode == 0 else "LLVM" in done.err


def test_a_plugin_brings_custom_functions(partita, build_dir):
    plugin = ["--plugin", build_dir / "examples/plugin/numeric_keys.so"]
    strategy = '[{"type": "custom", "source": "e", "name": "d", "function": "email_domain"}]'
    record = '{"e": "ann@example.com"}'
    partita("compile", "-s", strategy, "--schema", '{"e": "string"}', "-o", "a.ptc", *plugin)
    for command in ("eval", "repl"):
        assert "d=example.com" in partita(command, "-s", "a.ptc", *plugin, stdin=record).out
        assert "email_domain" in partita(command, "-s", "a.ptc", stdin=record, code=2).err
    assert "email_domain" in partita("explain", "-s", strategy, *plugin).out
