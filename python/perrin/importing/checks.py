"""What Perrin needs of a configuration, whichever file it came from."""

import numpy as np

from .configuration import Configuration, Reals, Types, counted
from .errors import InputError


def require_sound(configuration: Configuration) -> None:
    box = configuration.box
    # First, because a bad box spoils the unwrapped positions too. The bound is the program's.
    if box is not None and not np.linalg.det(box) > 1e-12 * np.linalg.norm(box, axis=1).prod():
        raise InputError("its box encloses no volume")
    require_finite("position", configuration.positions)
    require_finite("radius", configuration.radii)
    if configuration.charges is not None:
        require_finite("charge", configuration.charges)
    if (negative := np.flatnonzero(configuration.radii < 0)).size:
        raise InputError(f"the radius of particle {negative[0]} (counting from 0) is negative")
    if "" in configuration.types.names:
        raise InputError("a particle's type has no name")
    require_plain_names(configuration.types)
    for kind, connections in configuration.connections.items():
        require_plain_names(connections.types)
        members = np.sort(connections.members, axis=1)
        if members.max() >= len(configuration.positions):
            raise InputError(f"its {kind} name particle {members.max()}, which does not exist")
        if (members[:, 1:] == members[:, :-1]).any():
            raise InputError(f"one of its {kind} names the same particle twice")


def require_plain_names(types: Types) -> None:
    for name in types.names:
        if any(character < " " for character in name):
            raise InputError(f"the name of the type {name!r} has a control character")
        # Such bytes do no harm in a comment, but two names could become one.
        if "\N{REPLACEMENT CHARACTER}" in name:
            raise InputError(f"the name of the type {name!r} is not UTF-8. Save the file as UTF-8.")


def require_finite(name: str, values: Reals) -> None:
    if (bad := np.argwhere(~np.isfinite(values))).size:
        raise InputError(f"the {name} of particle {bad[0, 0]} (counting from 0) is not finite")


def notes_on_broken_molecules(configuration: Configuration) -> list[str]:
    bonds = configuration.connections.get("bonds")
    if bonds is None or configuration.box is None:
        return []
    first, second = configuration.positions[bonds.members.T]
    in_boxes = (second - first) @ np.linalg.inv(configuration.box)
    count = int((np.abs(in_boxes) > 0.5).any(axis=1).sum())
    if count == 0:
        return []
    return [
        f"more than half the box lies between the ends of {counted(count, 'bonds')}. "
        "Image flags may be missing or wrong; the positions are kept as they are."
    ]
