# How does crowding slow diffusion, with and without hydrodynamics? docs/sweeps.md has the result.
#
#   build/perrin sweep configs/diffusion_sweep.yaml
#   build/perrin-report out/studies/diffusion_sweep
#
# Lengths are in radii, energies in kT, and a lone sphere has D0 = 1.

base:  # a configuration, or the name of its file
  particles: {types: {colloid: {radius: 1, count: 2000}}}
  forces: {contact: {kind: repulsion, stiffness: 100}}
  run: {dt: 2.0e-3, seed: 1}
  output: {directory: out/studies/diffusion_sweep, trajectory: {every: 0}}
  stages:
    # Equilibrium does not depend on the mobility, so the cheap model gets there.
    - {name: equilibrate, hydrodynamics: {model: none}, run: {steps: 2000}}
    - {name: measure, run: {steps: 25000}}

vary:
  box.volume_fraction: {from: 0.1, to: 0.4, step: 0.1}
  stages.measure.hydrodynamics.model: [rpy, none]

replicas: 4

slurm: {time: 30 min}  # for --slurm. Add partition, account and gpus as your cluster needs them
