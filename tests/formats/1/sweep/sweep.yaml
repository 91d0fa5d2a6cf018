base:
  particles: {file: start.xyz, types: {a: {radius: 1}}}
  hydrodynamics: {model: none}
  compute: {placement: cpu}
  run: {dt: 1.0e-3, steps: 4, seed: 1}
  output: {trajectory: {every: 0}}
vary: {box.size: [10, 20]}
