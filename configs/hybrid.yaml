# A large suspension on the CPU and the GPU at once. It needs a CUDA card.
#
#   build/perrin run configs/hybrid.yaml
#   build/perrin run configs/hybrid.yaml -o out/four-threads --set compute.threads=4
#
# The run prints each plan that the balancer tries, with each device's time, and then the one that
# it settles on. With fewer threads the cutoff shortens, which moves work to the GPU.

box:
  volume_fraction: 0.2

particles:
  types:
    colloid: {radius: 1.0, count: 100000}

forces:
  contact: {kind: repulsion, stiffness: 100}

hydrodynamics:
  tolerance: 1.0e-3
  window: 16  # steps that share one mobility, and whose displacements are drawn as one block

compute:
  placement: hybrid  # the CPU sums the near half while the GPU does the wave half

run:
  dt: 1.0e-3
  steps: 8000
  seed: 1

output:
  directory: out/hybrid
  trajectory: {every: 800}
