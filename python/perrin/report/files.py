"""Writing without losing anything."""

import os
from pathlib import Path

from .._stored import InputError, reading

# How a page or a figure starts, by which an earlier one is told from any other file.
OPENING = "<!-- Made by perrin-report -->\n"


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
