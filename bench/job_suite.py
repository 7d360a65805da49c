"""Whole jobs, beside the peers."""

import json
import os
import sys
from collections import defaultdict
from pathlib import Path

import duckdb
from data import event_file
from job_peers import PEERS
from measure import (
    HERE,
    Outcome,
    Samples,
    Setup,
    clear,
    megabytes,
    require_agreement,
    table,
    timed,
    warm,
)

ROWS = 5_000_000
THREADS = len(os.sched_getaffinity(0))
# The title, input, output, sort key and target of each job.
JOBS = [
    ("JSON Lines to JSON Lines", "jsonl", "jsonl", None, 6),
    ("CSV to CSV", "csv", "csv", None, 3),
    ("JSON Lines to Parquet", "jsonl", "parquet", None, 2.5),
    ("CSV to Parquet", "csv", "parquet", None, 2.5),
    ("Parquet to Parquet", "parquet", "parquet", None, 1.1),
    ("the same, sorted by email", "parquet", "parquet", "email", 2),
]


def by_day_and_bucket(buckets: int) -> str:
    fields: list[dict[str, object]] = [
        {"type": part, "source": "ts"} for part in ("year", "month", "day")
    ]
    return json.dumps([*fields, {"type": "hash", "source": "email", "buckets": buckets}])


def data_files(folder: Path) -> list[Path]:
    return [path for path in folder.glob("year=*/*/*/*/*") if path.is_file()]


def contents(folder: Path, output_format: str) -> object:
    """A digest of every value, and of the day that each row's folder gives it."""
    reader = {"jsonl": "read_ndjson", "csv": "read_csv", "parquet": "read_parquet"}[output_format]
    columns = "id BIGINT, ts BIGINT, email VARCHAR, city VARCHAR, amount DOUBLE, url VARCHAR"
    types = dict(column.split() for column in columns.split(", "))
    options = {
        "jsonl": f", columns = {types}",
        "csv": f", columns = {types}, header = true, auto_detect = false",
    }
    query = f"""
        SELECT count(*),
               sum(hash(id, ts, email, city, amount, url, year::INT, month::INT, day::INT))
        FROM {reader}(?, hive_partitioning = true {options.get(output_format, "")})"""
    return duckdb.execute(query, [list(map(str, data_files(folder)))]).fetchall()


def jobs(setup: Setup) -> tuple[str, list[Outcome]]:
    engines = ["Partita", *PEERS]
    lines, outcomes = [], []
    for title, input_format, output_format, key, target in JOBS:
        source = event_file(setup.data, ROWS // setup.shrink, input_format)
        samples: dict[str, Samples] = defaultdict(Samples)
        digests, sizes = {}, {}
        for turn in range(setup.turns):
            for engine in engines:
                out = clear(setup.data / "out")
                warm(source)
                if engine == "Partita":
                    words = [setup.partita, "write", "-s", by_day_and_bucket(4), "-o", out, source]
                    timed(
                        [*words, "--format", output_format, *(["--key", key] if key else [])],
                        samples[engine],
                    )
                else:
                    words = [
                        sys.executable,
                        HERE / "job_peers.py",
                        engine,
                        source,
                        out,
                        output_format,
                        str(THREADS),
                    ]
                    samples[engine].values[-1] = float(
                        timed([*words, *([key] if key else [])], samples[engine])
                    )
                if turn == 0:
                    digests[engine] = contents(out, output_format)
                    sizes[engine] = sum(path.stat().st_size for path in data_files(out))
        require_agreement(title, digests)
        best = min(PEERS, key=lambda name: samples[name].median)
        outcomes.append(Outcome(title, samples[best].median / samples["Partita"].median, target))
        cells = [
            f"{samples[name].text()} s, {megabytes(samples[name].peak_bytes)}" for name in engines
        ]
        lines.append(
            [title, *cells, f"{sizes['Partita'] / sizes[best]:.0%}", *outcomes[-1].cells()]
        )
    clear(setup.data / "out")
    return table(["time, peak memory", *engines, "output size", "lead", "target"], lines), outcomes
