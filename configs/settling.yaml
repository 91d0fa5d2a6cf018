# How fast do spheres of two sizes settle together? docs/studies/settling.md has the result.
#
#   build/perrin run configs/settling.yaml -o out/studies/settling
#
# Lengths are in small radii and energies in kT. A small sphere has a mobility of 1.

box:
  size: [30, 30, 90]  # periodic, so there is no floor and the settling is steady

particles:
  types:
    small: {radius: 1, count: 480}  # 2.5% of the volume
    large: {radius: 2, count: 180}  # 7.4%

forces:
  contact: {kind: hard_spheres}

run:
  seed: 1

output:
  directory: out/studies/settling

stages:
  # Equilibrium does not depend on the mobility, so the cheap model gets there.
  - {name: equilibrate, hydrodynamics: {model: none}, run: {dt: 1.0e-3, steps: 50000}}

  # Gravity changes the structure a little. That must be over before speeds are measured.
  - name: start
    hydrodynamics: {model: rpy}
    forces:  # one material, so weight goes as volume. Alone, they would fall at 0.25 and 1
      small_weight: {kind: constant, force: [0, 0, -0.25], types: [small]}
      large_weight: {kind: constant, force: [0, 0, -2], types: [large]}
    run: {dt: 3.0e-3, steps: 20000}

  - {name: measure, run: {steps: 200000}}
