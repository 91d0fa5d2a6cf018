"""A text file, in the one form that MDAnalysis reads right."""

import io
from pathlib import Path
from typing import Any

from MDAnalysis.lib.util import NamedStream, anyopen

from .errors import InputError


def read_text(path: Path) -> str:
    """Uncompressed, with Unix line ends and no byte-order mark, which would hide a record."""
    with anyopen(str(path), "rb") as file:
        text = io.TextIOWrapper(io.BytesIO(file.read()), "utf-8-sig", errors="replace").read()
    if "\0" in text:
        raise InputError("it is not ASCII or UTF-8 text")
    return text


def stream_of(text: str) -> Any:
    return NamedStream(io.StringIO(text), "input")
