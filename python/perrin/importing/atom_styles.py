"""Which column of a LAMMPS Atoms section holds what."""

from collections.abc import Sequence

from .errors import InputError

STYLES = {
    "atomic": "id type x y z",
    "charge": "id type q x y z",
    "molecular": "id mol type x y z",
    "bond": "id mol type x y z",
    "angle": "id mol type x y z",
    "full": "id mol type q x y z",
    "sphere": "id type diameter density x y z",
    "bpm/sphere": "id mol type diameter density x y z",
    "dipole": "id type q x y z mux muy muz",
}
SYNONYMS = {"charge": "q", "resid": "mol"}  # the names that MDAnalysis uses
REQUIRED = {"id", "type", "x", "y", "z"}
IMAGES = ["ix", "iy", "iz"]


def columns_of(style: str, width: int) -> list[str]:
    """`style` is a name, or the columns themselves."""
    words = STYLES.get(style.lower().removesuffix("/kk"), style).split()
    columns = [SYNONYMS.get(word, word) for word in words]
    if not REQUIRED.issubset(columns):
        raise InputError(
            f"the atom style '{style}' is unknown. Give --atom-style one of {', '.join(STYLES)}, "
            "or the columns, as in 'id type x y z diameter density mol'."
        )
    if width == len(columns) + len(IMAGES):
        return columns + IMAGES
    if width != len(columns):
        raise InputError(
            f"its atoms have {width} columns, but the style '{style}' has {len(columns)}, "
            f"or {len(columns) + len(IMAGES)} with image flags. Give the right --atom-style."
        )
    return columns


def infer(rows: Sequence[Sequence[str]], type_count: int, bonded: bool) -> str:
    """The one common style that the values allow. The width alone leaves two."""
    candidates = ["molecular", "full"] + ([] if bonded else ["atomic", "charge", "sphere"])
    fitting = [style for style in candidates if fits(style, rows, type_count)]
    if len(fitting) != 1:
        which = f"could be {' or '.join(fitting)}" if fitting else "fit no common style"
        raise InputError(f"it names no atom style, and its columns {which}. Give --atom-style.")
    return fitting[0]


def fits(style: str, rows: Sequence[Sequence[str]], type_count: int) -> bool:
    def allows(column: str, value: str) -> bool:
        if column == "type":
            return value[0].isalpha() or 1 <= int(value) <= type_count
        if column in ("mol", *IMAGES):
            return value.lstrip("+-").isdigit()
        return column != "density" or float(value) > 0

    try:
        columns = columns_of(style, len(rows[0]))
        return all(allows(*pair) for row in rows for pair in zip(columns, row, strict=True))
    except (InputError, ValueError):
        return False
