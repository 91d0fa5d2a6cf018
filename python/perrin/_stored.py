"""Reading what the program wrote."""

import csv
import ctypes
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

Json = dict[str, Any]
Table = dict[str, NDArray[Any]]

FORMAT_VERSION = 1
# A follower reads what fails its checksum again, after waits that double from a nanosecond. With
# HDF5's own 100 attempts it would wait for ever on damage.
READ_ATTEMPTS = 28


class InputError(ValueError):
    """Bad input. The message names the cause."""


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Blames the file for content that is missing or of the wrong kind."""
    try:
        yield
    except InputError:
        raise
    except KeyError as error:
        raise InputError(f"cannot read {path}: an entry is missing ({error.args[0]})") from error
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from error
    except (ValueError, TypeError, IndexError, AttributeError, RuntimeError) as error:
        raise InputError(f"cannot read {path}: it is not as Perrin wrote it ({error})") from error


def require_known_format(path: Path, version: object) -> None:
    if version != FORMAT_VERSION:
        raise InputError(f"{path} has format_version {version}; this reads {FORMAT_VERSION}.")


def read_json(path: Path) -> Json:
    with reading(path):
        content: Json = json.loads(path.read_bytes())
        require_known_format(path, content.get("format_version", FORMAT_VERSION))
    return content


def column_of(cells: Sequence[str], may_be_whole: bool) -> NDArray[Any]:
    for kind in (np.int64, np.uint64) if may_be_whole else ():
        with suppress(ValueError, OverflowError):
            return np.array([int(cell) for cell in cells], dtype=kind)
    try:
        return np.array([cell or "nan" for cell in cells], dtype=np.float64)
    except ValueError:
        # The apostrophe keeps a spreadsheet from taking text for a formula.
        return np.array([cell.removeprefix("'") for cell in cells])


def read_table(path: Path) -> Table:
    with reading(path), path.open(encoding="utf-8-sig", newline="") as file:
        names, *rows = filter(None, csv.reader(file))
        if rows:
            require_known_format(path, int(rows[0][names.index("format_version")]))
        # Measurements follow the step, or a sweep's keys and its count of replicas.
        labels = names[: names.index("replicas") + 1] if "replicas" in names else ["step"]
        columns = zip(names, *rows, strict=True)
        return {
            name: column_of(cells, name in labels)
            for name, *cells in columns
            if name != "format_version"
        }


def open_hdf5(path: Path, follow: bool = False) -> h5py.File:
    """Without a lock, which would keep the run from being resumed, unless this process has one."""
    flags, access = h5py.h5f.ACC_RDONLY, h5py.h5p.create(h5py.h5p.FILE_ACCESS)
    if follow:
        flags |= h5py.h5f.ACC_SWMR_READ
        hdf5 = ctypes.CDLL(h5py.h5p.__file__)  # h5py does not wrap this setting
        hdf5.H5Pset_metadata_read_attempts(ctypes.c_int64(access.id), READ_ATTEMPTS)
    unlocked = access.copy()
    unlocked.set_file_locking(False, False)
    try:
        return h5py.File(h5py.h5f.open(bytes(path), flags, unlocked))
    except OSError as error:
        if "locking" not in str(error):
            raise
        return h5py.File(h5py.h5f.open(bytes(path), flags, access))


@contextmanager
def explaining_cut_write(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, KeyError, RuntimeError) as error:
        if "checksum" not in str(error) or not Path(f"{path}.journal").exists():
            raise
        raise InputError(
            f"cannot read {path}: a checksum is wrong. If its run was killed in the middle of a"
            " write, resuming the run completes that."
        ) from error


@contextmanager
def open_trajectory(path: Path) -> Iterator[h5py.File]:
    """Follows a writer only if there is or was one, since a follower overlooks a cut-off end."""
    with explaining_cut_write(path):
        try:
            file = open_hdf5(path)
        except OSError as error:
            if "already open for write" not in str(error) and "SWMR" not in str(error):
                raise
            file = open_hdf5(path, follow=True)
        with file:
            require_known_format(path, file.attrs.get("format_version", FORMAT_VERSION))
            yield file
