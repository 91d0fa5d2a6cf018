# How does a colloidal gel yield when it is sheared? docs/studies/gel.md has the result.
#
#   build/perrin run configs/gel.yaml -o out/studies/gel
#
# Lengths are in radii, energies in kT, and a lone sphere has D0 = 1.

box:
  volume_fraction: 0.2

particles:
  types:
    colloid: {radius: 1, count: 1000}

forces:
  # A well of 10 kT at contact, an eighth of a radius wide. Its inner side is the repulsion.
  attraction: {kind: morse, epsilon: 10, alpha: 8, cutoff: 3}

hydrodynamics:
  tolerance: 5.0e-3
  window: 32  # the stiff well sets dt, so spheres move only 0.14 radii in this many steps

run:
  dt: 1.0e-4
  seed: 1

output:
  directory: out/studies/gel

stages:
  - {name: form, run: {steps: 200000}}

  - name: shear
    flow: {shear_rate: 2}  # the Peclet number. The drag is a twentieth of what breaks one bond
    run: {steps: 25000}    # a strain of 5
    output: {observables: {every: 5}}  # the stress is noisy, and needs many rows
