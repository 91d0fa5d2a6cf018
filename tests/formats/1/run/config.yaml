format_version: 1
fluid: {viscosity: 0.05305164769729845, kT: 1}
box: {size: 14}
particles:
  types:
    ion: {radius: 1, charge: 1, count: 4}
    bead: {radius: 0.7, charge: -1, count: 0}
  chains:
    coil: {beads: [bead], repeat: 4, count: 1}
flow: {shear_rate: 0}
forces:
  hard: {kind: hard_spheres}
  ions: {kind: coulomb, bjerrum_length: 1}
  springs: {kind: harmonic_bond, length: 1.5, stiffness: 9}
  trap: {kind: trap, stiffness: 2, center: start, types: [ion]}
hydrodynamics:
  model: none
  tolerance: 0.001
  window: 1
  sampler: split
electrostatics:
  tolerance: 0.001
compute:
  placement: cpu
  precision: auto
  threads: auto
  gpus: [0]
  memory: auto
  reproducible: true
  ewald: {cutoff: auto, shape: auto, mesh: auto, order: auto, interpolation: auto}
run: {dt: 0.001, steps: 4, seed: 1, max_move: auto, wall_time: null}
output:
  directory: run
  trajectory: {every: 2}
  observables: {every: 2}
  checkpoint: {every: 0, wall_time: 600 s}
stages:
  - name: mix
  - name: pull
    flow: {shear_rate: 1}
    hydrodynamics:
      model: rpy
      window: 4
    run: {steps: 10}
