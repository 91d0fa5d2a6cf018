# How fast do macromolecules of each size diffuse in the crowded cytoplasm of E. coli?
# docs/studies/cytoplasm.md has the result.
#
#   build/perrin run configs/cytoplasm.yaml -o out/studies/cytoplasm
#
# The 15 Stokes radii and their counts follow the model of Ando and Skolnick (PNAS 107, 18457,
# 2010), as in the test data of StokesDT (github.com/xing-liu/stokesdt).
# The output is in nm and ps: 1 nm^2/ps is 1e6 um^2/s.

fluid: {viscosity: 0.89 mPa s, temperature: 298 K}  # water: the crowders are all explicit

box:
  size: 71 nm  # the spheres fill 51% of it

particles:
  types:  # named by their radii in Angstrom
    r21: {radius: 2.14 nm, count: 25}
    r24: {radius: 2.40 nm, count: 41}  # stands for GFP
    r26: {radius: 2.57 nm, count: 34}
    r28: {radius: 2.78 nm, count: 107}
    r32: {radius: 3.17 nm, count: 45}
    r36: {radius: 3.59 nm, count: 33}
    r37: {radius: 3.68 nm, count: 33}
    r39: {radius: 3.92 nm, count: 11}
    r42: {radius: 4.25 nm, count: 12}
    r43: {radius: 4.31 nm, count: 15}
    r45: {radius: 4.54 nm, count: 2}
    r49: {radius: 4.92 nm, count: 4}
    r66: {radius: 6.65 nm, count: 27}
    r85: {radius: 8.52 nm, count: 13}
    r115: {radius: 11.52 nm, count: 10}  # the size of a ribosome

forces:
  contact: {kind: hard_spheres}

hydrodynamics:
  # A wide range of radii is costly. Together these make a step four times as fast.
  tolerance: 5.0e-3
  window: 8  # the smallest sphere moves 0.38 radii in it

run:
  seed: 1

output:
  directory: out/studies/cytoplasm

stages:
  # The smallest sphere sets each dt. Equilibrium does not depend on the mobility.
  - {name: equilibrate, hydrodynamics: {model: none}, run: {dt: 40 ps, steps: 50000}}  # 2 us
  - {name: measure, hydrodynamics: {model: rpy}, run: {dt: 120 ps, steps: 125000}}     # 15 us
