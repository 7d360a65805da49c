"""Exceptions and warnings. Their text is what the command prints."""

import inspect
import warnings
from collections.abc import Iterable


class Error(Exception):
    """The base of Partita's exceptions."""

    __module__ = "partita"


class UsageError(Error, ValueError):
    """A bad argument, strategy, schema, filter, rule or artifact: the command's exit code 2."""

    __module__ = "partita"


class DataError(Error, ValueError):
    """A bad record, a failed stream or a macro out of range: the command's exit code 3."""

    __module__ = "partita"


class StorageError(Error, OSError):
    """An I/O failure, or a conflict with what is on disk: the command's exit code 4."""

    __module__ = "partita"


class PartitaWarning(UserWarning):
    """Something that is allowed but probably not meant, such as `mm` for the month."""

    __module__ = "partita"


def warn(messages: Iterable[str]) -> None:
    """Warns at the nearest caller outside this package."""
    level, frame = 1, inspect.currentframe()
    while frame and frame.f_globals.get("__name__", "").startswith(("partita.", "contextlib")):
        level, frame = level + 1, frame.f_back
    for message in messages:
        warnings.warn(message, PartitaWarning, stacklevel=level)
