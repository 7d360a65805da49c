"""Seeded benchmark data."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

DAY = 86_400_000
YEAR_2021 = 1_609_459_200_000
YEAR_2024 = 1_704_067_200_000
CITIES = ["hangzhou", "beijing", "shanghai", "paris", "lima", "new york", "oslo", "cairo"]
CHUNK_ROWS = 1_000_000


def events(rows: int, start: int, days: int) -> Iterator[pl.DataFrame]:
    """Events at random times, in no order, about 155 bytes each as JSON."""
    random = np.random.default_rng(1)
    for first in range(0, rows, CHUNK_ROWS):
        count = min(CHUNK_ROWS, rows - first)
        numbers = pl.DataFrame(
            {
                "id": np.arange(first, first + count),
                "ts": random.integers(start, start + days * DAY, count),
                "user": random.integers(0, 1_000_000, count),
                "city": pl.Series(CITIES).gather(random.integers(0, len(CITIES), count)),
                "amount": random.integers(1, 100_000, count) / 100,
                "page": random.integers(10**17, 10**18, count),
            }
        )
        yield numbers.select(
            "id",
            "ts",
            pl.format("user{}@example.com", "user").alias("email"),
            "city",
            "amount",
            pl.format("https://shop.example.com/item/{}", "page").alias("url"),
        )


def event_file(folder: Path, rows: int, suffix: str, days: int = 90) -> Path:
    """The events as jsonl, csv or parquet, made unless they are already there."""
    path = folder / f"events-{rows}-{days}.{suffix}"
    if path.exists():
        return path
    partial = path.with_suffix(".partial")
    chunks = events(rows, YEAR_2024, days)
    if suffix == "parquet":
        pl.concat(chunks).write_parquet(partial, compression="snappy", row_group_size=122_880)
    else:
        with partial.open("wb") as out:
            for number, chunk in enumerate(chunks):
                if suffix == "csv":
                    chunk.write_csv(out, include_header=number == 0)
                else:
                    chunk.write_ndjson(out)
    return partial.rename(path)


def kernel_columns(folder: Path, rows: int) -> Path:
    """Four years of events: as Parquet for the peers, and as bare buffers for kernel_worker."""
    folder = folder / f"columns-{rows}"
    if (folder / "table.parquet").exists():
        return folder
    folder.mkdir(exist_ok=True)
    frame = pl.concat(events(rows, YEAR_2021, 1461)).select("ts", "email", "city")
    schema = pa.schema({"ts": pa.int64(), "email": pa.string(), "city": pa.string()})
    table = frame.to_arrow().cast(schema).combine_chunks()
    (folder / "ts.values").write_bytes(table["ts"].to_numpy().tobytes())
    for name in ("email", "city"):
        _, offsets, characters = table[name].chunk(0).buffers()
        (folder / f"{name}.offsets").write_bytes(offsets)
        (folder / f"{name}.characters").write_bytes(characters)
    pq.write_table(table, folder / "table.parquet")
    return folder
