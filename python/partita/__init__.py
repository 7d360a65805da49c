"""Partita, a partitioning engine for data lakes.

    strategy = [{"type": "year", "source": "ts"}, {"type": "hash", "source": "email", "buckets": 4}]
    partita.write(table, "events", strategy)
    partita.files("events", "ts >= 2024-02-29 and email = 'a@example.com'")

A table is anything with the Arrow PyCapsule interface: pyarrow, Polars, DuckDB or pandas.
`partita.spark` does the same for a Spark DataFrame.
"""

from partita import _native
from partita._arguments import Bindings, Clocks
from partita._datasets import WriteOptions, WriteSummary, files, write
from partita._errors import DataError, Error, PartitaWarning, StorageError, UsageError
from partita._filters import ResolvedFilter, Term, Trigger, Verdict, expand, resolve
from partita._program import Program, Routed, compile, load

__version__ = _native.VERSION

__all__ = [
    "Bindings",
    "Clocks",
    "DataError",
    "Error",
    "PartitaWarning",
    "Program",
    "ResolvedFilter",
    "Routed",
    "StorageError",
    "Term",
    "Trigger",
    "UsageError",
    "Verdict",
    "WriteOptions",
    "WriteSummary",
    "compile",
    "expand",
    "files",
    "load",
    "resolve",
    "write",
]
