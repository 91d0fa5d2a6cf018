"""Bad input, and how the libraries' complaints become it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class InputError(Exception):
    """Bad input. The message names the cause."""


@contextmanager
def reading(path: Path, kind: str) -> Iterator[None]:
    """Blames the file, by name, for whatever goes wrong while it is read."""
    try:
        yield
    except (MemoryError, ImportError):
        raise
    except Exception as error:  # the libraries raise every class of error on a damaged file
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"cannot read {path} as {kind}: {cause}") from error
