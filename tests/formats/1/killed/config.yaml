format_version: 1
fluid: {viscosity: 0.05305164769729845, kT: 1}
box: {size: 200}
particles:
  types:
    c: {radius: 1, count: 394}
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
run: {dt: 0.001, steps: 3, seed: 1, max_move: auto, wall_time: null}
output:
  directory: out
  trajectory: {every: 1}
  observables: {every: 1}
  checkpoint: {every: 2, wall_time: 600 s}
