"""How writes grow with rows, partitions and threads, and what pruning saves."""

import json
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import duckdb
from data import DAY, YEAR_2024, event_file
from job_suite import ROWS, by_day_and_bucket
from measure import (
    Outcome,
    Samples,
    Setup,
    clear,
    figure,
    megabytes,
    require_agreement,
    table,
    timed,
    warm,
)

SORT_ROWS = 16_500_000  # ten times 256 MB, as JSON Lines
SORT_MEMORY = 256_000_000


def timed_write(setup: Setup, source: Path, strategy: str, *flags: str, turns: int = 1) -> Samples:
    samples = Samples()
    for _ in range(turns):
        out = clear(setup.data / "out")
        warm(source)
        timed([setup.partita, "write", "-s", strategy, "-o", out, source, *flags], samples)
    return samples


def growth(setup: Setup) -> tuple[str, list[Outcome]]:
    write = partial(timed_write, turns=setup.turns)
    rows, sort_rows = ROWS // setup.shrink, SORT_ROWS // setup.shrink
    daily = by_day_and_bucket(4)
    full = event_file(setup.data, rows, "jsonl")
    runs = {
        f"{rows // 10:,} rows": write(setup, event_file(setup.data, rows // 10, "jsonl"), daily),
        f"{rows:,} rows": write(setup, full, daily),
        f"{rows:,} rows, one thread": write(setup, full, daily, "--threads", "1"),
    }
    for count in (10, 1_000, 100_000 // setup.shrink):
        strategy = json.dumps([{"type": "hash", "source": "id", "buckets": count}])
        runs[f"{rows:,} rows, {count:,} partitions"] = write(setup, full, strategy)
    sorts = []
    for count in (sort_rows // 10, sort_rows):
        source = event_file(setup.data, count, "jsonl")
        sorts.append(write(setup, source, daily, "--key", "email", "--memory", str(SORT_MEMORY)))
        runs[f"{megabytes(source.stat().st_size)}, sorted in `--memory 256MB`"] = sorts[-1]
    clear(setup.data / "out")
    lines = [[name, f"{run.text()} s", megabytes(run.peak_bytes)] for name, run in runs.items()]
    ratio = sorts[1].median / sorts[0].median
    holds = ratio <= 13 and sorts[1].peak_bytes < SORT_MEMORY
    return (
        table(["JSON Lines to Parquet", "time", "peak memory"], lines)
        + f"\n\nThe sort takes {figure(ratio)}x the time for 10x the input (target: at most 13x, "
        f"within the memory limit; {'met' if holds else '**missed**'})."
    ), []


def race(
    setup: Setup,
    title: str,
    words: list[object],
    peer: Callable[[], list[str]],
    parse: Callable[[str], str],
) -> tuple[list[str], Outcome]:
    """The whole command against a query in a DuckDB that is already running."""
    ours, theirs = Samples(), Samples()
    for _ in range(setup.turns):
        lines = timed([setup.partita, *words], ours).splitlines()
        start = time.perf_counter()
        expected = peer()
        theirs.values.append(time.perf_counter() - start)
        require_agreement(title, {"Partita": sorted(map(parse, lines)), "DuckDB": sorted(expected)})
    outcome = Outcome(title, theirs.median / ours.median, 10)
    return [title, ours.text(1e3), theirs.text(1e3), *outcome.cells()], outcome


def pruning(setup: Setup) -> tuple[str, list[Outcome]]:
    out, first = setup.data / "out", YEAR_2024 + DAY
    pattern = str(out / "*" / "*" / "*" / "*" / "*.parquet")

    def column(query: str, *parameters: object) -> list[str]:
        return [str(row[0]) for row in duckdb.execute(query, [pattern, *parameters]).fetchall()]

    days = 1_000 // setup.shrink
    timed_write(
        setup, event_file(setup.data, 1_500 * days, "parquet", days), by_day_and_bucket(100)
    )
    files = race(
        setup,
        f"`files`: one day of {100 * days:,} partitions",
        ["files", out, "-f", "ts = 2024-01-02"],
        lambda: column("SELECT file FROM glob(?) WHERE file LIKE '%/year=2024/month=01/day=02/%'"),
        str,
    )

    timed_write(
        setup,
        event_file(setup.data, ROWS // setup.shrink, "parquet", 366 // setup.shrink),
        by_day_and_bucket(16),
    )
    email = column(
        "SELECT min(email) FROM read_parquet(?) WHERE ts BETWEEN ? AND ?", first, first + DAY
    )[0]
    query = "SELECT id, * FROM read_parquet(?) WHERE email = ? AND ts >= ? AND ts < ?"
    read = race(
        setup,
        "`read`: one key in three days of a year",
        ["read", out, "-f", f"email = '{email}' and ts between 2024-01-02 and 2024-01-04"],
        lambda: column(query, email, first, first + 3 * DAY),
        lambda line: str(json.loads(line)["id"]),
    )
    clear(out)
    return table(["ms", "Partita", "DuckDB", "lead", "target"], [files[0], read[0]]), [
        files[1],
        read[1],
    ]
