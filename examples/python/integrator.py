"""An integrator of your own on perrin.Mobility: Heun's, for spheres that are held in traps.

At this long step, Euler's method would make the variance in a trap about a tenth too large.
"""

import numpy as np

import perrin

KT, STIFFNESS, DT, STEPS = 1.0, 10.0, 0.02, 2000
SPACING, SIDE = 4.0, 4

traps = SPACING * np.indices((SIDE,) * 3).reshape(3, -1).T
mobility = perrin.Mobility(box=SPACING * SIDE, radii=1.0, expected_steps=STEPS)

x = traps.copy()
squares = []
for step in range(STEPS):
    mobility.set_positions(x)
    kick = np.sqrt(2 * KT * DT) * mobility.noise(seed=step)
    force = -STIFFNESS * (x - traps)
    guess = x + DT * mobility.apply(force) + kick
    force_there = -STIFFNESS * (guess - traps)
    x += DT * mobility.apply((force + force_there) / 2) + kick
    squares.append(np.mean((x - traps) ** 2))

print(f"variance over kT/k: {np.mean(squares[STEPS // 10 :]) * STIFFNESS / KT:.3f}")
