format_version: 1
fluid: {viscosity: 0.05305164769729845, kT: 1}
box: {size: 10}
particles:
  file: ../../../../start.xyz
  frame: -1
  types:
    a: {radius: 1, charge: file}
flow: {shear_rate: 0}
forces: {}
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
  threads: 1
  gpus: [0]
  memory: auto
  reproducible: false
  ewald: {cutoff: auto, shape: auto, mesh: auto, order: auto, interpolation: auto}
run: {dt: 0.001, steps: 4, seed: 948275941909500, max_move: auto, wall_time: null}
output:
  directory: out/runs/10_ac1e0f58b346/1
  trajectory: {every: 0}
  observables: {every: 1}
  checkpoint: {every: 0, wall_time: 600 s}
