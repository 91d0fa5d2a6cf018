"""Chains, tabulated potentials, start states, and the way in and out of other programs."""

import gsd.hoomd
import h5py
import MDAnalysis
import numpy as np
import pytest

from perrin.importing.cli import main as perrin_import

from harness import assert_refused, overrides, perrin, succeed

FREE = {"model": "none"}
TILTED = {"vectors": [[20, 3, 0], [4, 22, 1], [-2, 5, -24]]}
CHAINS = {
    "types": {"free one": {"radius": 1, "count": 5}, "bead": {"radius": 0.5, "charge": -1}},
    "chains": {"coil": {"beads": "bead", "repeat": 30, "count": 4}},
}
SPRINGS = {"springs": {"kind": "harmonic_bond", "stiffness": 20, "length": 1}}
EVERY_KIND = SPRINGS | {
    "a": {"kind": "wca", "epsilon": 0.1, "sigma": 0.5, "between": ["bead", "free one"]},
    "b": {"kind": "lennard_jones", "epsilon": 0.01, "cutoff": 3, "exclude": 2},
    "c": {"kind": "morse", "epsilon": 1, "alpha": 3, "between": ["bead", "bead"]},
    "d": {"kind": "dlvo", "epsilon": 1, "screening_length": 0.3, "hamaker": 1, "least_gap": 0.5},
    "e": {"kind": "fene_bond", "stiffness": 1, "max_length": 4, "links": "coil"},
    "f": {"kind": "angle", "stiffness": 1},
    "g": {"kind": "dihedral", "epsilon": 1, "multiplicity": 2, "degrees": 30},
    "h": {"kind": "plane_wall", "stiffness": 1, "point": [0, 0, 1], "normal": [0, 0, 1]},
    "i": {"kind": "sphere_wall", "stiffness": 1, "center": [1, 2, 3], "radius": 9},
    "j": {"kind": "hard_spheres", "exclude": 1},
    "k": {"kind": "coulomb", "bjerrum_length": 1, "exclude": 1},
}


def bonds_of(run):
    with h5py.File(run.trajectory) as file:
        bonds = file["connectivity/bonds"]
        assert file[bonds.attrs["particles_group"]].name == "/particles/trajectory"
        return bonds[()]


def test_chains_start_whole_and_without_overlap(run):
    result = run(box={"volume_fraction": 0.3}, particles=CHAINS, hydrodynamics=FREE)
    x, bonds, radii = result.positions[0], bonds_of(result), result.read("radius")
    assert bonds.tolist() == [[i, i + 1] for i in range(5, 124) if (i - 5) % 30 != 29]
    np.testing.assert_allclose(np.linalg.norm(x[bonds[:, 0]] - x[bonds[:, 1]], axis=1), 1)
    edge = result.read("box/edges/value")[0, 0, 0]
    apart = np.linalg.norm((x[:, None] - x + edge / 2) % edge - edge / 2, axis=-1)
    assert (apart + 9 * np.eye(len(x)) > radii[:, None] + radii - 1e-6).all()


def test_a_short_spacing_overlaps_only_neighbours_in_a_chain(run):
    particles = CHAINS | {
        "chains": {"c": {"beads": "bead", "repeat": 30, "count": 9, "spacing": 0.5}}
    }
    forces = {"core": {"kind": "repulsion", "stiffness": 1, "exclude": 2}}
    result = run(box={"volume_fraction": 0.2}, particles=particles, forces=forces)
    assert result.observable("potential_energy")[0] == 0


def test_a_bond_that_would_turn_to_another_image_stops_the_run(config):
    settings = overrides(
        "particles.chains.c={beads: colloid, repeat: 2}",
        "forces.f={kind: harmonic_bond, stiffness: 100, length: 9}",
    )
    result = perrin("run", config, *settings, "--set", "run.steps=500")
    assert result.returncode == 1
    assert "particles 50 and 51" in result.stderr
    assert "half the box" in result.stderr


def test_an_exclusion_spares_only_the_bonded_image(run):
    def energy(exclude):
        dimer = {"types": {"A": {"radius": 1}}, "chains": {"c": {"beads": "A", "repeat": 2}}}
        force = {"kind": "lennard_jones", "epsilon": 1, "exclude": exclude}
        result = run(box={"size": 4.6}, particles=dimer, forces={"f": force}, hydrodynamics=FREE)
        return result.observable("potential_energy")[0]

    assert energy(0) - energy(1) == pytest.approx(-4 * (2.5**-12 - 2.5**-6))


def test_a_steep_row_of_a_table_digs_no_well(run, tmp_path):
    (tmp_path / "u.csv").write_text("1.9,100\n2,0\n2.5,0\n3,0\n")
    (tmp_path / "pair.xyz").write_text("2\n\nA 0 0 0\nA 2.2 0 0\n")
    pair = {"file": "pair.xyz", "types": {"A": {"radius": 1}}}
    result = run("fluid.kT=0", particles=pair, forces={"f": {"kind": "table", "file": "u.csv"}})
    assert set(result.observable("potential_energy")) == {0}


def test_a_type_without_particles_does_not_limit_the_step(run):
    result = run(
        "particles.types.dust={radius: 0.001, count: 0}",
        forces={"f": {"kind": "wca", "epsilon": 0.1}},
    )
    assert "warning" not in result.stderr


def test_gaussian_chains_reach_equipartition(run, placement):
    short = CHAINS | {"chains": {"coil": {"beads": "bead", "repeat": 5, "count": 100}}}
    springs = {"springs": {"kind": "harmonic_bond", "stiffness": 3, "length": 0}}
    settings = f"compute.placement={placement}", "run.steps=10000", "run.dt=1e-3"
    result = run(*settings, box="open", particles=short, forces=springs, hydrodynamics=FREE)
    assert np.mean(result.observable("potential_energy")[10:]) == pytest.approx(1.5 * 400, rel=0.03)


def test_the_saved_configuration_repeats_a_run_with_every_kind_of_force(run, tmp_path):
    first = run("run.dt=1e-5", box=TILTED, particles=CHAINS, forces=EVERY_KIND, hydrodynamics=FREE)
    succeed("run", first.directory / "config.yaml", "-o", "again")
    saved = (first.directory / "config.yaml").read_text()
    again = (tmp_path / "again/config.yaml").read_text()
    assert again == saved.replace(str(first.directory), "again")
    with h5py.File(tmp_path / "again/trajectory.h5md") as file:
        last = file["particles/trajectory/position/value"][-1]
    np.testing.assert_allclose(last, first.positions[-1], rtol=0, atol=1e-5)


def test_radii_can_be_drawn_from_a_distribution(run):
    types = {"A": {"radius": 2, "polydispersity": 0.2, "count": 4000}}
    result = run(box={"volume_fraction": 0.1}, particles={"types": types}, hydrodynamics=FREE)
    radii = result.read("radius")
    assert (radii.mean(), radii.std()) == pytest.approx((2, 0.4), abs=0.03)
    volume = np.linalg.det(result.read("box/edges/value")[0])
    assert 4 / 3 * np.pi * np.sum(radii**3) / volume == pytest.approx(0.1)


@pytest.mark.parametrize("frame", [None, 3])
def test_a_run_starts_from_any_frame_with_its_bonds(run, frame):
    first = run(box=TILTED, particles=CHAINS, forces=SPRINGS, hydrodynamics=FREE)
    start = {"file": str(first.trajectory), "frame": frame}
    second = run(box=None, particles=start, forces=SPRINGS, hydrodynamics=FREE)
    index = -1 if frame is None else frame
    np.testing.assert_array_equal(second.positions[0], first.positions[index])
    np.testing.assert_array_equal(bonds_of(second), bonds_of(first))
    for name in ("radius", "charge", "species"):
        np.testing.assert_array_equal(second.read(name), first.read(name))
    energy = first.observable("potential_energy")[index]
    assert second.observable("potential_energy")[0] == pytest.approx(energy, abs=1e-12)
    succeed("analyze", second.directory)


@pytest.mark.parametrize(
    ("dataset", "value", "words"),
    [
        ("connectivity/bonds", [3, 999], ["row 0", "/connectivity/bonds"]),
        ("parameters/species_names", b"bead", ["species", "all different"]),
        ("parameters/bonds/names", b"caf\xe9", ["bonds/names", "printable UTF-8"]),
        ("parameters/bonds/names", b"\x1b[2J", ["bonds/names", "printable UTF-8"]),
    ],
)
def test_a_damaged_start_trajectory_is_refused(run, config, dataset, value, words):
    first = run(particles=CHAINS, hydrodynamics=FREE)
    with h5py.File(first.trajectory, "r+") as file:
        file[dataset][0] = value
    start = overrides(f"particles={{file: {first.trajectory}}}")
    assert_refused(perrin("run", config, *start), "trajectory.h5md", *words)


def test_an_imported_file_runs_with_its_own_charges_and_bonds(run, tmp_path):
    frame = gsd.hoomd.Frame()
    frame.configuration.box = [100, 100, 100, 0, 0, 0]
    frame.particles.N, frame.particles.types = 2, ["A"]
    frame.particles.position, frame.particles.charge = [[49, 0, 0], [-49, 0, 0]], [1, -1]
    frame.bonds.N, frame.bonds.types, frame.bonds.group = 1, ["spring"], [[0, 1]]
    with gsd.hoomd.open(tmp_path / "pair.gsd", "w") as file:
        file.append(frame)
    perrin_import(["pair.gsd", "pair.h5md"])
    forces = SPRINGS | {"ions": {"kind": "coulomb", "bjerrum_length": 4}}
    result = run(
        "electrostatics.tolerance=1e-6", box=None, particles={"file": "pair.h5md"}, forces=forces
    )
    assert result.observable("potential_energy")[0] == pytest.approx(10 - 2, abs=1e-3)


@pytest.mark.parametrize(
    "saved_as",
    [
        lambda rows: "".join(f"{r},{u}\n" for r, u in rows),
        lambda rows: "\ufeffr,U\r\n" + "".join(f'"{r}", {u},\r\n' for r, u in rows) + "\r\n",
        lambda rows: "r,U\r" + "".join(f"{r},{u}\r" for r, u in rows),
        lambda rows: "# made by hand\nr\tU\n" + "\n".join(f"{r}\t{u}" for r, u in rows),
        lambda rows: '"r, nm","U, kT"\n' + "".join(f" {r}  {u} # row\n" for r, u in rows),
        lambda rows: "r;U\n" + "".join(f"{r};{u:.12E}\n".replace("E", "D") for r, u in rows),
    ],
)
def test_a_table_of_a_parabola_is_that_repulsion(run, tmp_path, placement, saved_as):
    rows = [(r, 15 * (2 - r) ** 2 + 7) for r in (0, 0.3, 1.1, 1.2, 1.75, 2)]
    (tmp_path / "soft.csv").write_text(saved_as(rows), encoding="utf-8", newline="")
    settings = f"compute.placement={placement}", "hydrodynamics.model=none", "box.size=10"
    table = run(*settings, forces={"f": {"kind": "table", "file": "soft.csv"}})
    plain = run(*settings, forces={"f": {"kind": "repulsion", "stiffness": 30}})
    np.testing.assert_allclose(table.positions, plain.positions, rtol=0, atol=1e-9)
    energy = plain.observable("potential_energy")[-1]
    assert table.observable("potential_energy")[-1] == pytest.approx(energy)
    assert energy > 0


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("1,5;2,5\n2,5;1\n3;0\n", ["soft.csv:1", "decimal points"]),
        ("0,1\n1,2\n2,1\n3,0\n", ["soft.csv:1", "heading or a row"]),
        ("1,2,3\n", ["soft.csv:1", "a distance and an energy"]),
        ("1,2\n3,1\n2,0\n", ["soft.csv:3", "rise"]),
        ("r,U\n1,2\n2,0\n", ["three rows"]),
        ("0.0,4\n1,1e308\n1.5,0.25\n2,0\n", ["soft.csv", "r = 0 overflows"]),
    ],
)
def test_a_bad_table_is_refused_by_line(config, tmp_path, text, words):
    (tmp_path / "soft.csv").write_text(text)
    table = overrides("forces.f={kind: table, file: soft.csv}")
    assert_refused(perrin("run", config, *table), *words)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        (["forces.f={kind: angle, stiffness: 1}"], ["forces.f", "no angles", "chains"]),
        (["particles.chains.c={beads: colloid}"], ["repeat", "two beads"]),
        (["particles.chains.c={beads: colloid, repeat: 400}"], ["box", "no room"]),
        (["particles.chains.c={beads: colloid, repeat: 3, spacing: 8}"], ["box", "half"]),
        (["forces.f={kind: dlvo, epsilon: 1, screening_length: 100}"], ["forces.f", "cutoff"]),
        (["forces.f={kind: wca, epsilon: 1, between: colloid}"], ["between", "two types"]),
        (["forces.f={kind: dlvo, epsilon: 1, screening_length: 1, hamaker: 1}"], ["least_gap"]),
        (
            [
                "particles.chains.c={beads: colloid, repeat: 3}",
                "forces.f={kind: fene_bond, stiffness: 1, max_length: 1.5}",
                "hydrodynamics.model=none",
            ],
            ["particle 50", "max_length"],
        ),
        (
            [
                "particles.chains.c={beads: colloid, repeat: 3}",
                "forces.f={kind: angle, stiffness: 1, links: d}",
            ],
            ["links", "'d'", "there are c"],
        ),
    ],
)
def test_what_cannot_work_is_refused(config, settings, words):
    assert_refused(perrin("run", config, *overrides(*settings)), *words)


@pytest.mark.parametrize("box", [TILTED, "open"])
def test_an_exported_xyz_starts_the_same_system(run, box):
    first = run(box=box, particles=CHAINS, hydrodynamics=FREE)
    succeed("export", first.directory, "frames.xyz", "--every", 10)
    types = {name: {"radius": "file"} for name in ("free_one", "bead")}
    second = run(box=None, particles={"file": "frames.xyz", "frame": 1, "types": types})
    np.testing.assert_array_equal(second.positions[0], first.positions[10])
    for name in ("radius", "charge"):
        np.testing.assert_array_equal(second.read(name), first.read(name))
    assert_refused(perrin("export", first.directory, "frames.xyz"), "exists")
    assert_refused(perrin("export", first.directory, "frames.pdb"), ".lammpstrj")


@pytest.mark.filterwarnings("ignore")
def test_an_exported_dump_keeps_the_lattice_and_the_distances(run):
    result = run(box=TILTED, particles=CHAINS, hydrodynamics=FREE)
    succeed("export", result.trajectory, "frames.lammpstrj")
    universe = MDAnalysis.Universe("frames.lammpstrj", format="LAMMPSDUMP")
    last = universe.trajectory[-1]
    assert len(universe.trajectory) == len(result.positions)
    cell = np.array(TILTED["vectors"]) * [[1], [1], [-1]]  # made right-handed
    turned = last.triclinic_dimensions
    expected = (result.positions[-1] - result.positions[-1, 0]) @ np.linalg.inv(cell)
    np.testing.assert_allclose(turned @ turned.T, cell @ cell.T, atol=1e-3)
    found = (last.positions - last.positions[0]) @ np.linalg.inv(turned)
    np.testing.assert_allclose(found, expected, atol=1e-5)
