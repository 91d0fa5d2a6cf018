# How much faster does a polymer diffuse when its beads drag the fluid along?
# docs/studies/zimm-chain.md has the result.
#
#   build/perrin run configs/zimm_chain.yaml -o out/studies/zimm_chain
#
# Lengths are in bead radii, energies in kT, and a lone bead has D0 = 1.

box: open  # periodic images would slow a coil in any box of a practical size

particles:
  types:
    bead: {radius: 1}
  chains:
    polymer: {beads: bead, repeat: 50, spacing: 4}

forces:
  # A Gaussian chain with bonds of b = 4 (rms): the stiffness is 3 kT / b^2. Beads may overlap, as
  # in a theta solvent. Add a repulsion for a good one.
  springs: {kind: harmonic_bond, stiffness: 0.1875, length: 0}

run:
  dt: 0.05  # a fiftieth of the time in which a bond relaxes
  seed: 1

output:
  directory: out/studies/zimm_chain

stages:
  # Seven times the slowest relaxation, N^2 b^2 / (3 pi^2 D0) = 1350.
  - {name: equilibrate, hydrodynamics: {model: none}, run: {steps: 200000}}

  - name: rouse
    run: {steps: 600000}
    output: {trajectory: {every: 100}}  # the centre of mass is followed from the frames

  - {name: zimm, hydrodynamics: {model: rpy}}
