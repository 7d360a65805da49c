"""A pruned read as a DataFrame: each task has the command read some of the files."""

import contextlib
import os
import subprocess
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema

from partita import _command
from partita._datasets import flags, pruned_files

_TASK_BYTES = 128 << 20
_READ_LISTED = ("read", "--listed", "--format=arrow")
_FILE_MAGIC_BYTES = 8  # an Arrow file is these, a stream, and an index

# Spark has no unsigned types, and a dataset's other files may hold wider values than its first.
_WIDER = {
    **dict.fromkeys([pa.int8(), pa.int16(), pa.uint8(), pa.uint16()], pa.int32()),
    pa.uint32(): pa.int64(),
    pa.uint64(): pa.decimal128(20),
    pa.float16(): pa.float32(),
    pa.date64(): pa.date32(),
}


def read(
    spark: SparkSession, folder: str, scan: Mapping[str, Any], columns: str | Sequence[str] | None
) -> DataFrame:
    files = pruned_files(folder, scan)
    options = {**scan, "column": columns, "threads": 1}
    with _reading(folder, options, files[:1]) as reader:
        fields = [field.with_type(_spark_form(field.type)) for field in reader.schema]
    spark_schema = from_arrow_schema(pa.schema(fields), prefer_timestamp_ntz=True)
    schema = to_arrow_schema(spark_schema)
    shares = _shares(files, spark.sparkContext.defaultParallelism)

    def read_shares(numbers: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for number in (number for batch in numbers for number in batch["id"].to_pylist()):
            with _reading(folder, options, shares[number]) as reader:
                yield from (_conformed(batch, schema) for batch in reader)

    numbers = spark.range(len(shares), numPartitions=max(len(shares), 1))
    return numbers.mapInArrow(read_shares, spark_schema)


def _shares(files: list[str], cores: int) -> list[list[str]]:
    """Runs of files of about the same size, enough for every core."""
    sizes = [os.path.getsize(file) for file in files]
    limit = min(_TASK_BYTES, sum(sizes) / cores)
    shares: list[list[str]] = []
    filled = limit
    for file, size in zip(files, sizes, strict=True):
        if filled >= limit:
            shares.append([])
            filled = 0
        shares[-1].append(file)
        filled += size
    return shares


@contextlib.contextmanager
def _reading(
    folder: str, options: Mapping[str, Any], files: list[str]
) -> Iterator[pa.RecordBatchReader]:
    listing = b"".join(os.fsencode(file) + b"\0" for file in files)
    with (
        flags(options) as words,
        _command.file_of(listing) as stdin,
        _command.running([*_READ_LISTED, *words, "--", folder], stdin, subprocess.PIPE) as process,
    ):
        assert process.stdout is not None
        try:
            with process.stdout as output:  # closing it ends the command quietly
                output.read(_FILE_MAGIC_BYTES)
                yield pa.ipc.open_stream(output)
        except (pa.ArrowInvalid, OSError):
            if process.wait() == 0:  # else the command says why its output was cut off
                raise


def _spark_form(kind: pa.DataType) -> pa.DataType:
    if isinstance(kind, pa.BaseExtensionType):
        return _spark_form(kind.storage_type)
    if pa.types.is_struct(kind):
        return pa.struct([(field.name, _spark_form(field.type)) for field in kind])
    if pa.types.is_map(kind):
        return pa.map_(_spark_form(kind.key_type), _spark_form(kind.item_type))
    if pa.types.is_list(kind) or pa.types.is_fixed_size_list(kind):
        return pa.list_(_spark_form(kind.value_type))
    return _WIDER.get(kind, kind)


def _conformed(batch: pa.RecordBatch, schema: pa.Schema) -> pa.RecordBatch:
    """The cast raises if it would lose anything, such as a timestamp's nanoseconds."""
    names = set(batch.schema.names)
    columns = [
        batch[field.name].cast(field.type)
        if field.name in names
        else pa.nulls(len(batch), field.type)
        for field in schema
    ]
    return pa.RecordBatch.from_arrays(columns, schema=schema)
