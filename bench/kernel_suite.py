"""Kernels and latencies, beside the peers."""

import json
import subprocess
import sys
from collections import defaultdict
from contextlib import ExitStack

from data import kernel_columns
from measure import HERE, Outcome, Samples, Setup, figure, require_agreement, table

ROWS = 1 << 23
OURS = ("VM", "JIT")
WORKLOADS = {
    "ymd_utc": ("year, month, day in UTC", 4),
    "ymd_new_york": ("the same in New York", 25),
    "string_bucket": ("string to bucket", 1.5),
    "date_text": ("time to yyyyMMdd text", 10),
    "previous_month_end": ("last day of the month before", 10),
    "filter": ("string = and a time range", 1.5),
}


def worker_commands(setup: Setup, rows: int) -> dict[str, list[object]]:
    folder = kernel_columns(setup.data, rows)
    worker, peers = setup.build / "bench" / "kernel_worker", HERE / "kernel_peers.py"
    commands: dict[str, list[object]] = {
        name: [worker, name.lower(), folder] for name in (*OURS, "floor")
    }
    for name in ("ClickHouse", "DuckDB", "Polars", "Arrow"):
        commands[name] = [sys.executable, peers, name, folder]
    if setup.gandiva:
        commands["Gandiva"] = [setup.gandiva, peers, "Gandiva", folder]
    return commands


def take_turns(
    commands: dict[str, list[object]], workloads: list[str], turns: int
) -> dict[str, dict[str, Samples]]:
    """The seconds by workload and engine. The first turn warms up, and is not counted."""
    results: dict[str, dict[str, Samples]] = {name: defaultdict(Samples) for name in workloads}
    with ExitStack() as stack:
        workers = {
            name: stack.enter_context(
                subprocess.Popen(
                    list(map(str, words)), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
                )
            )
            for name, words in commands.items()
        }

        def ask(engine: str, workload: str) -> list[str]:
            worker = workers[engine]
            assert worker.stdin and worker.stdout
            print(workload, file=worker.stdin, flush=True)
            answer: list[str] = worker.stdout.readline().split()
            if not answer:
                raise SystemExit(f"{engine} stopped during {workload}")
            return [] if answer == ["cannot"] else answer

        for engine in workers:
            ask(engine, "ready")
        for workload in workloads:
            answers = {engine: ask(engine, workload) for engine in workers}
            if workload != "string_bucket":  # each has its own hash
                digests = {engine: answer[1] for engine, answer in answers.items() if answer[1:]}
                require_agreement(workload, dict(digests))
            for _ in range(turns):
                for engine in filter(answers.__getitem__, workers):
                    results[workload][engine].values.append(float(ask(engine, workload)[0]))
    return results


def kernels(setup: Setup) -> tuple[str, list[Outcome]]:
    rows = ROWS // setup.shrink
    commands = worker_commands(setup, rows)
    results = take_turns(commands, list(WORKLOADS), setup.turns)
    engines = [name for name in commands if name != "floor"]
    lines, outcomes = [], []
    for workload, (title, target) in WORKLOADS.items():
        samples = results[workload]
        ours = min(samples[name].median for name in OURS)
        best = min(samples[name].median for name in engines if name in samples and name not in OURS)
        outcomes.append(Outcome(title, best / ours, target))
        cells = [samples[name].text(1e9 / rows) if name in samples else "" for name in engines]
        to_floor = f"{figure(ours / samples['floor'].median)}x"
        lines.append([title, *cells, to_floor, *outcomes[-1].cells()])
    return table(["ns a row", *engines, "of the floor", "lead", "target"], lines), outcomes


def microbenchmarks(setup: Setup, pattern: str, turns: int) -> dict[str, Samples]:
    """Google Benchmark's nanoseconds, for each row where a benchmark counts rows."""
    words = [
        "env",
        f"PARTITA_BENCH_ROWS={ROWS // setup.shrink}",
        str(setup.build / "bench" / "microbenchmarks"),
        f"--benchmark_filter={pattern}",
        "--benchmark_format=json",
        f"--benchmark_min_time={0.1 / setup.shrink}",
    ]
    results: dict[str, Samples] = defaultdict(Samples)
    # Its own repetitions run back to back, so a busy moment would fall on one benchmark alone.
    for _ in range(turns):
        for run in json.loads(subprocess.check_output(words))["benchmarks"]:
            nanoseconds = run["per_row"] * 1e9 if "per_row" in run else run["real_time"]
            results[run["name"]].values.append(nanoseconds)
    return results


def shapes(setup: Setup) -> tuple[str, list[Outcome]]:
    results = microbenchmarks(setup, "/vm/|copy_floor", setup.turns)
    names = ["random", "sorted", "skewed", "nulls", "non_ascii", "long"]
    lines = []
    for workload, (title, _) in WORKLOADS.items():
        keys = [f"{workload}/vm/ids/random", *(f"{workload}/vm/values/{name}" for name in names)]
        lines.append(
            [title, *(figure(results[key].median) if key in results else "" for key in keys)]
        )
    ids = results["ymd_utc/vm/ids/random"]
    whole, floor = results["ymd_utc/vm/whole_columns/random"], results["copy_floor/random"]
    return (
        table(["VM, ns a row", "ids alone", *names], lines)
        + f"\n\nAgainst a floor of {floor.text()} ns (target: within 2x), year/month/day takes "
        f"{figure(ids.median / floor.median)}x as partition ids, and "
        f"{figure(whole.median / floor.median)}x when copied out into three whole columns."
    ), []


def latency(setup: Setup) -> tuple[str, list[Outcome]]:
    results = microbenchmarks(setup, "latency", 3 * setup.turns)
    record, gmtime = results["latency_one_record"], results["latency_gmtime_r"]
    outcomes = [Outcome("one record", gmtime.median / record.median, 3)]
    lines = [
        [
            "one record",
            f"{record.text()} ns",
            f"`gmtime_r`: {gmtime.text()} ns",
            *outcomes[0].cells(),
        ]
    ]
    jit = results["latency_jit"]
    lines.append(["JIT compile", f"{jit.text(1e-6)} ms", "", "", ""])
    if setup.gandiva:
        command = {"Gandiva": worker_commands(setup, 1024)["Gandiva"]}
        gandiva = take_turns(command, ["jit_latency"], 3 * setup.turns)["jit_latency"]["Gandiva"]
        outcomes.append(Outcome("JIT compile", gandiva.median * 1e9 / jit.median, 3))
        lines[-1][2:] = [f"Gandiva: {gandiva.text(1e3)} ms", *outcomes[-1].cells()]
    for title, name in (
        ("compile to bytecode", "latency_compile"),
        ("load an artifact", "latency_load"),
    ):
        verdict = "met" if results[name].median < 1e5 else "**missed**"
        lines.append([title, f"{results[name].text(1e-3)} µs", "", "", f"100 µs, {verdict}"])
    return table(["year/month/day", "Partita", "peer", "lead", "target"], lines), outcomes
