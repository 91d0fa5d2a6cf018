# Colloids that diffuse in a periodic box, coupled through the fluid.
#
#   build/perrin run configs/quickstart.yaml -o out/first
#   build/perrin run configs/quickstart.yaml -o out/dense --set box.volume_fraction=0.4
#
# Lengths are in radii and energies in kT. The default viscosity gives a lone sphere a diffusion
# coefficient of 1, so it takes about one unit of time to move its own size.

box:
  volume_fraction: 0.2  # a cube of the size that this needs

particles:
  types:
    colloid: {radius: 1.0, count: 2000}  # packed at random, without overlap

forces:
  contact: {kind: repulsion, stiffness: 100}  # U = k/2 (2a - r)^2 while two spheres overlap

hydrodynamics:
  model: rpy         # Rotne-Prager-Yamakawa; `none` makes the particles independent
  tolerance: 1.0e-3  # of the mobility. Cutoff, mesh and precision follow from it

compute:
  placement: auto  # or cpu, hybrid, gpu

run:
  dt: 1.0e-3  # keep stiffness * dt well below 1
  steps: 2000
  seed: 1

output:
  directory: out/quickstart
  trajectory: {every: 20}  # steps between frames
