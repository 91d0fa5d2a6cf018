"""Reading what the program wrote, and writing without losing anything."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

Json = dict[str, Any]

FORMAT_VERSION = 1
# How a page or a figure starts, by which an earlier one is told from any other file.
OPENING = "<!-- Made by perrin-report -->\n"


class InputError(Exception):
    """Bad input. The message names the cause."""


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Blames the file for content that is missing or of the wrong kind."""
    try:
        yield
    except KeyError as error:
        raise InputError(f"cannot read {path}: an entry is missing ({error.args[0]})") from error
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from error
    except (ValueError, TypeError, IndexError, AttributeError) as error:
        raise InputError(f"cannot read {path}: it is not as Perrin wrote it ({error})") from error


def require_known_format(path: Path, version: object) -> None:
    if version != FORMAT_VERSION:
        raise InputError(f"{path} has format_version {version}; this reads {FORMAT_VERSION}.")


def read_json(path: Path) -> Json:
    with reading(path):
        content: Json = json.loads(path.read_bytes())
        require_known_format(path, content.get("format_version", FORMAT_VERSION))
    return content


def is_ours(path: Path) -> bool:
    if not path.is_file():
        return False
    with reading(path), path.open("rb") as file:
        return file.read(len(OPENING)) == OPENING.encode()


def require_replaceable(path: Path) -> None:
    if os.path.lexists(path) and not is_ours(path):
        raise InputError(
            f"{path} exists and is not from perrin-report, so it is kept. Choose another place."
        )
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise InputError(f"cannot create {path}: {folder} is not a directory that you may write.")


def write_whole(path: Path, text: str) -> None:
    """Leaves either all of the text or the earlier file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"{path.name}.{os.getpid()}.part")
    try:
        draft.write_text(OPENING + text, encoding="utf-8", errors="replace")
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
