# How much do collisions slow the diffusion of hard spheres, with and without hydrodynamics?
# docs/studies/hard-spheres.md has the result.
#
#   build/perrin run configs/hard_spheres.yaml -o out/studies/hard_spheres
#
# Lengths are in radii, energies in kT, and a lone sphere has D0 = 1.

box:
  volume_fraction: 0.1  # dilute, so that the theory of pairs applies

particles:
  types:
    colloid: {radius: 1, count: 1000}

forces:
  contact: {kind: hard_spheres}

run:
  dt: 1.0e-3  # the spheres act 1.8% too small, which falls as the square root of this
  seed: 1

output:
  directory: out/studies/hard_spheres

stages:
  # Equilibrium does not depend on the mobility, so the cheap model gets there.
  - {name: equilibrate, hydrodynamics: {model: none}, run: {steps: 10000}}

  # Each of these lasts 400, which is many times the lags of 5 to 10 that give the slope.
  - {name: free_draining, run: {steps: 400000}}
  - name: hydrodynamic
    hydrodynamics: {model: rpy}
    run: {dt: 2.5e-3, steps: 160000}  # close pairs move slower now, so the bias is the same
