"""The theory of two hard spheres that a weak force drives past each other.

Mobilities are in units of 1 / (6 pi eta), so that a lone sphere has 1 / a.
"""

import math

import numpy as np
from scipy.integrate import solve_ivp

from perrin.report.drawing import Array


def coupling(r: float, a: float, b: float) -> tuple[float, float]:
    """The RPY mobility between two spheres that do not overlap: along their line, and across."""
    size = (a * a + b * b) / r**3
    return 3 / (2 * r) - size / 2, 3 / (4 * r) + size / 4


def depth(a: float, b: float) -> float:
    """How far the pile-up ahead of a driven sphere reaches: -Q / Q' at contact.

    The pair distribution is 1 + Q(r) cos(theta). With relative mobilities G along and H across,
    Smoluchowski's equation is (r^2 G Q')' = 2 H Q, since RPY has no divergence.
    """

    def slopes(r: float, state: Array) -> list[float]:
        along, across = (1 / a + 1 / b - 2 * part for part in coupling(r, a, b))
        q, flux = state
        return [flux / (r * r * along), 2 * across * q]

    contact = a + b
    far = 100 * contact  # where Q goes as 1 / r^2
    start = np.array([1, -2 * far * (1 / a + 1 / b)])
    state = solve_ivp(slopes, (far, contact), start, rtol=1e-8).y[:, -1]
    return float(-state[0] / slopes(contact, state)[0])


def collision_drift(a: float, b: float, force_a: float, force_b: float) -> float:
    """What collisions add to the velocity of a sphere a, for each sphere b in a unit of volume."""
    contact = a + b
    shared, _ = coupling(contact, a, b)
    own, other = 1 / a - shared, 1 / b - shared
    approach = own * force_a - other * force_b
    return -4 * math.pi / 3 * contact**2 * depth(a, b) * approach * own / (own + other)
