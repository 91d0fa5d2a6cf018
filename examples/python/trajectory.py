"""Runs proteins in water into out/proteins, and finds their diffusion with MDAnalysis."""

import MDAnalysis
import numpy as np
from MDAnalysis.analysis.msd import EinsteinMSD

import perrin

COUNT = 500
config = {
    "fluid": {"viscosity": "0.89 mPa s", "temperature": "298 K"},
    "box": {"volume_fraction": 0.01},
    "particles": {"types": {"protein": {"radius": "2.5 nm", "count": COUNT}}},
    "run": {"dt": "50 ps", "steps": 500, "seed": 1},
}
perrin.Simulation(config, directory="out/proteins", resume=True).run()
run = perrin.load_run("out/proteins")

# The positions are continuous, so they need no unwrapping. MDAnalysis works in Å and ps.
universe = MDAnalysis.Universe(run.directory / "trajectory.h5md", n_atoms=COUNT, to_guess=())
msd = EinsteinMSD(universe, fft=False).run().results.timeseries
slope = np.polyfit(run.times[1:10], msd[1:10], 1)[0]

print(f"MDAnalysis: {slope / 6 * 1e4:.1f} um^2/s")
print(f"Perrin:     {run.summary['diffusion']['short_time']['value'] * 1e6:.1f} um^2/s")
