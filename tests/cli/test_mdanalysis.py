import numpy as np
import pytest

MDAnalysis = pytest.importorskip("MDAnalysis")

pytestmark = pytest.mark.filterwarnings("ignore:there is no reference attributes")


@pytest.mark.parametrize(
    ("box", "dimensions"),
    [
        ({"size": [16, 18, 20]}, [16, 18, 20, 90, 90, 90]),
        ({"vectors": [[16, 0, 0], [12, 12, 0], [0, 0, 20]]}, [16, 12 * 2**0.5, 20, 90, 90, 45]),
    ],
)
def test_mdanalysis_reads_box_times_and_unwrapped_positions(run, placement, box, dimensions):
    done = run(
        f"compute.placement={placement}",
        "output.trajectory.every=5",
        "forces.wind={kind: constant, force: [5000, 0, 0]}",
        box=box,
    )
    assert done.positions[-1, :, 0].max() > 32
    universe = MDAnalysis.Universe(str(done.trajectory), n_atoms=50, convert_units=False)
    assert len(universe.trajectory) == 5
    for frame, positions in zip(universe.trajectory, done.positions, strict=True):
        assert frame.time == pytest.approx(0.005 * frame.frame)
        assert frame.dimensions == pytest.approx(dimensions)
        np.testing.assert_allclose(frame.positions, positions, rtol=1e-6)
