"""perrin-import, on small files of each format."""

import bz2
import gzip
import os
import random
import resource
import subprocess
import sys
from pathlib import Path

import gsd.hoomd
import h5py
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from perrin.importing.cli import main

from harness import PATIENCE_S, rows

OUT = Path("out.h5md")

# Its ids have gaps and are out of order, and its numbers need double precision.
CHAIN = """\
Atoms of a chain, in a title that starts like a section

4 atoms
3 bonds
2 angles
1 dihedrals
10 atom types
2 bond types
1 angle types
1 dihedral types

-5 5.000000001 xlo xhi
0 20 ylo yhi
0 30 zlo zhi
1 2 -3 xy xz yz

Atoms # full

30 1 10 0.0 3 2 1 1 -1 2
7 1 2 0.123456789012 1.000000000001 2 3 1 -1 2
41 1 2 0 4 2 1 1 -1 2
12 1 10 -1 2 2 2 1 -1 2 # a comment

Bonds

1 2 12 7
2 1 12 30
3 2 30 41

Angles

1 1 7 12 30
2 1 41 30 12

Dihedrals

1 1 41 30 12 7
"""
CELL = "CRYST1   20.100   30.000   40.000  90.00  90.00  60.00 P 1           1\n"
PQR = """\
ATOM      1  N   SER A   1      11.104   6.134  -6.504 -0.3000 1.8240
ATOM      2  HG  SER A   1      11.639   6.071  -5.147  0.4275 0.0000
HETATM10003  HA  SER A1000    -100.123-200.456   1.000  0.1000 0.6000
"""


def data_file(*atoms, style=""):
    box = "".join(f"0 10 {axis}lo {axis}hi\n" for axis in "xyz")
    return f"title\n{len(atoms)} atoms\n2 atom types\n{box}\nAtoms {style}\n\n" + "\n".join(atoms)


def atom(serial, name, x, element="", residue="GLY", location="", charge=""):
    return (
        f"ATOM  {serial:5} {name:^4}{location:1}{residue:>3} A   1    {x:8.3f}   2.000   3.000"
        f"  1.00  0.00          {element:>2}{charge:2}\n"
    )


PDB = (
    CELL
    + atom(1, "N", 1234.567, "N", charge="1+")
    + atom(2, "CA", 1235.5, "C")
    + atom(5, "FE", 1236.5, "FE")
    + "CONECT    1    2\nCONECT    2    1    5\nEND\n"
)


def gsd_frame(box=(10, 20, 30, 0, 0, 0), **particles):
    frame = gsd.hoomd.Frame()
    frame.configuration.box = box
    frame.particles.N = 3
    for name, values in ({"position": [[1, 0, 0], [0, 2, 0], [0, 0, 3]]} | particles).items():
        setattr(frame.particles, name, values)
    return frame


def save(name, content):
    if isinstance(content, list):
        with gsd.hoomd.open(name, "w") as file:
            file.extend(content)
    else:
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


@pytest.fixture
def imported(capfd):
    """Gives the datasets, by paths without the particles' group, and what was printed."""

    def convert(name, content, *options):
        OUT.unlink(missing_ok=True)
        status = main([save(name, content), str(OUT), *options])
        printed = capfd.readouterr()
        assert status == 0, printed.err
        result = {"summary": rows(printed.out), "notes": printed.err}

        def collect(path, item):
            if isinstance(item, h5py.Dataset):
                values = item.asstr()[()].tolist() if item.dtype.kind == "S" else item[()]
                result[path.removeprefix("particles/trajectory/")] = values

        with h5py.File(OUT) as file:
            file.visititems(collect)
        return result

    return convert


def in_a_process(*arguments, **options):
    program = "import sys, perrin.importing.cli as cli; sys.exit(cli.main())"
    command = [sys.executable, "-c", program, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_S, **options)


def test_the_layout_is_that_of_a_trajectory(imported):
    imported("a.data", CHAIN)
    with h5py.File(OUT, swmr=True) as file:
        particles = file["particles/trajectory"]
        assert file.attrs["format_version"] == 1
        assert list(file["h5md"].attrs["version"]) == [1, 1]
        assert list(particles["box"].attrs["boundary"]) == [b"periodic"] * 3
        assert particles["box/edges/step"] == particles["position/step"]
        for name, dtype, shape in [
            ("position/value", "f8", (1, 4, 3)),
            ("position/step", "i8", (1,)),
            ("position/time", "f8", (1,)),
            ("box/edges/value", "f8", (1, 3, 3)),
            ("species", "i4", (4,)),
            ("radius", "f8", (4,)),
            ("charge", "f8", (4,)),
            ("/connectivity/bonds", "i4", (3, 2)),
            ("/parameters/bonds/type", "i4", (3,)),
        ]:
            assert (particles[name].dtype, particles[name].shape) == (dtype, shape), name
            assert "unit" not in particles[name].attrs
        for name in ("species_names", "bonds/names"):
            text = h5py.check_string_dtype(file["parameters"][name].dtype)
            assert text.encoding == "utf-8"
            assert text.length is not None
        for kind in ("bonds", "angles", "dihedrals"):
            assert file[file["connectivity"][kind].attrs["particles_group"]] == particles


def test_lammps_atoms_come_by_id_unwrapped_and_in_double_precision(imported):
    result = imported("a.data", CHAIN)
    box = np.array([[10.000000001, 0, 0], [1, 20, 0], [2, -3, 30]])
    wrapped = np.array([[1.000000000001, 2, 3], [2, 2, 2], [3, 2, 1], [4, 2, 1]])
    assert_allclose(result["box/edges/value"][0], box, rtol=1e-15)
    assert_allclose(result["position/value"][0], wrapped + box[0] - box[1] + 2 * box[2], rtol=1e-15)
    assert_array_equal(result["charge"], [0.123456789012, -1, 0, 0])
    assert result["parameters/species_names"] == ["2", "10"]
    assert_array_equal(result["species"], [0, 1, 1, 0])
    assert_array_equal(result["connectivity/bonds"], [[1, 0], [1, 2], [2, 3]])
    assert_array_equal(result["parameters/bonds/type"], [1, 0, 1])
    assert_array_equal(result["connectivity/angles"], [[0, 1, 2], [3, 2, 1]])
    assert_array_equal(result["connectivity/dihedrals"], [[3, 2, 1, 0]])
    assert result["summary"]["particles"] == "4"
    assert result["summary"]["types"] == "2 (2), 10 (2)"
    assert result["summary"]["bonds"] == "3, by type: 1 (1), 2 (2)"
    assert result["summary"]["box"] == "10 x 20 x 30, tilted by xy 1, xz 2, yz -3"


@pytest.mark.parametrize("images", ["", " 0 0 1"])
@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize(
    ("style", "line", "radius", "charge"),
    [
        ("atomic", "1 2 4.5 5.5 6.5", 0.5, 0),
        ("charge", "1 2 -1.5 4.5 5.5 6.5", 0.5, -1.5),
        ("molecular", "1 7 2 4.5 5.5 6.5", 0.5, 0),
        ("full", "1 7 2 0.5 4.5 5.5 6.5", 0.5, 0.5),
        ("sphere", "1 2 3.0 1.0 4.5 5.5 6.5", 1.5, 0),
    ],
)
def test_each_atom_style(imported, style, line, radius, charge, named, images):
    result = imported("a.lmp", data_file(line + images, style=f"# {style}" * named))
    assert_array_equal(result["position/value"], [[[4.5, 5.5, 16.5 if images else 6.5]]])
    assert result["parameters/species_names"] == ["2"]
    assert result["radius"] == [radius]
    assert result.get("charge") == ([charge] if charge else None)
    assert (f"read as {style}" in result["notes"]) != named


def test_the_option_overrides_the_files_style_and_may_list_columns(imported):
    text = data_file("1 2 4 5 6 3.0 1.0 -2", style="# hybrid")
    result = imported("data.melt", text, "--atom-style", "id type x y z diameter density q")
    assert_array_equal(result["position/value"], [[[4, 5, 6]]])
    assert (result["radius"], result["charge"]) == ([1.5], [-2])


def test_type_labels_name_the_types(imported):
    labels = "Atom Type Labels\n\n2 bead\n10 end\n\nBond Type Labels\n\n1 stiff\n2 soft\n\n"
    result = imported("a.data", CHAIN.replace("41 1 2", "41 1 bead") + labels)
    assert result["parameters/species_names"] == ["bead", "end"]
    assert_array_equal(result["species"], [0, 1, 1, 0])
    assert result["parameters/bonds/names"] == ["stiff", "soft"]


def test_a_bond_across_the_box_gets_a_note(imported):
    assert "half the box" not in imported("a.data", CHAIN)["notes"]
    broken = CHAIN.replace("4 2 1 1 -1 2", "4 2 1 0 0 0")
    assert "ends of 1 bond." in imported("a.data", broken)["notes"]


@pytest.mark.parametrize(
    ("name", "content", "default", "note"),
    [
        ("a.gsd", [gsd_frame()], [0.5] * 3, "GSD's default diameter of 1"),
        ("a.data", CHAIN, [0.5] * 4, "no radii, so all are 0.5"),
        ("a.pdb", PDB, [1.55, 1.7, 2], "van der Waals"),
    ],
    ids=["gsd", "lammps", "pdb"],
)
def test_a_file_without_radii_gets_defaults_and_a_note(imported, name, content, default, note):
    result = imported(name, content)
    assert_array_equal(result["radius"], default)
    assert note in result["notes"]
    result = imported(name, content, "--radius", "2.5")
    assert_array_equal(result["radius"], [2.5] * len(default))
    assert note not in result["notes"]


def test_gsd_keeps_tilt_images_types_and_connections(imported):
    frame = gsd_frame(
        box=[10, 20, 30, 0.5, -0.25, 0.125],
        image=[[0, 0, 0], [0, 1, 0], [-1, 0, 100000]],
        types=["unused", "B", "A"],
        typeid=[2, 1, 2],
        diameter=[1, 2, 5],
        charge=[0, 1, -1],
    )
    frame.bonds.N, frame.bonds.types = 2, ["long", "short"]
    frame.bonds.group, frame.bonds.typeid = [[2, 1], [0, 1]], [1, 0]
    frame.angles.N, frame.angles.group = 1, [[0, 1, 2]]
    frame.constraints.N, frame.constraints.group, frame.constraints.value = 1, [[0, 1]], [1]
    result = imported("a.gsd", [frame], "--radius", "9")
    assert_array_equal(result["box/edges/value"][0], [[10, 0, 0], [10, 20, 0], [-7.5, 3.75, 30]])
    expected = [[1, 0, 0], [10, 22, 0], [-750010, 375000, 3000003]]
    assert_array_equal(result["position/value"][0], expected)
    assert result["parameters/species_names"] == ["B", "A"]
    assert_array_equal(result["species"], [1, 0, 1])
    assert_array_equal(result["radius"], [0.5, 1, 2.5])
    assert_array_equal(result["charge"], [0, 1, -1])
    assert_array_equal(result["connectivity/bonds"], [[2, 1], [0, 1]])
    assert_array_equal(result["parameters/bonds/type"], [1, 0])
    assert result["parameters/angles/names"] == ["angle"]
    assert "--radius is not used" in result["notes"]
    assert "left out: 1 constraint." in result["notes"]


@pytest.mark.parametrize(("options", "x"), [((), 3), (("--frame", "0"), 1), (("--frame", "-2"), 2)])
def test_the_frame_is_chosen_and_has_what_only_the_first_states(imported, options, x):
    frames = [gsd_frame(position=np.eye(3) * i, diameter=[4] * 3) for i in (1, 2, 3)]
    result = imported("a.gsd", frames, *options)
    assert result["position/value"][0, 0, 0] == x
    assert_array_equal(result["radius"], [2] * 3)
    assert result["notes"] == ""

    models = [f"MODEL {i:8}\n{atom(1, 'C', i, 'C')}ENDMDL\n" for i in (1, 2, 3)]
    result = imported("a.pdb", CELL + "".join(models), *options)
    assert result["position/value"][0, 0, 0] == x
    assert result["box/edges/value"][0, 0, 0] == 20.1

    cells = [CELL.replace("20.100", f"2{i}.000") for i in (1, 2, 3)]
    result = imported("a.pdb", "".join(map(str.__add__, cells, models)), *options)
    assert result["box/edges/value"][0, 0, 0] == 20 + x


def test_pdb_keeps_its_digits_cell_bonds_and_unit(imported):
    result = imported("a.pdb", PDB)
    assert_array_equal(result["position/value"][0, 0], [1234.567, 2, 3])
    box = [[20.1, 0, 0], [15, 15 * np.sqrt(3), 0], [0, 0, 40]]
    assert_allclose(result["box/edges/value"][0], box, rtol=1e-14)
    assert result["parameters/species_names"] == ["N", "C", "Fe"]
    assert_array_equal(result["connectivity/bonds"], [[0, 1], [1, 2]])
    assert_array_equal(result["charge"], [1, 0, 0])
    assert "listed for Fe" in result["notes"]
    with h5py.File(OUT) as file:
        for name in ("position/value", "box/edges/value", "radius"):
            assert file["particles/trajectory"][name].attrs["unit"] == "Angstrom"


@pytest.mark.parametrize("cell", ["", "CRYST1    1.000    1.000    1.000  90.00  90.00  90.00\n"])
def test_a_pdb_without_a_real_cell_is_in_open_space(imported, cell):
    assert imported("a.pdb", PDB.replace(CELL, cell))["summary"]["box"] == "open"
    with h5py.File(OUT) as file:
        box = file["particles/trajectory/box"]
        assert list(box.attrs["boundary"]) == [b"none"] * 3
        assert "edges" not in box


def test_elements_are_guessed_and_calcium_is_not_an_alpha_carbon(imported):
    result = imported("a.pdb", atom(1, "CA", 0) + atom(2, "CA", 5, residue="CA"))
    assert result["parameters/species_names"] == ["C", "Ca"]
    assert "guessed" in result["notes"]


def test_only_the_first_alternate_location_is_kept(imported):
    atoms = atom(1, "CB", 1, location="A") + atom(2, "CB", 2, location="B") + atom(3, "N", 3)
    result = imported("a.pdb", atoms + "CONECT    3    1    2\n")
    assert_array_equal(result["position/value"][0, :, 0], [1, 3])
    assert_array_equal(result["connectivity/bonds"], [[0, 1]])
    assert "1 alternate location" in result["notes"]


def test_pqr_keeps_charges_and_gives_points_a_radius(imported):
    result = imported("a.pqr", PQR)
    assert_array_equal(result["position/value"][0, 2], [-100.123, -200.456, 1])
    assert_array_equal(result["charge"], [-0.3, 0.4275, 0.1])
    assert_array_equal(result["radius"], [1.824, 0.6, 0.6])
    assert "radius of 1 particle is 0" in result["notes"]
    assert result["summary"]["box"] == "open"
    result = imported("a.pqr", CELL + PQR, "--radius", "1")
    assert_array_equal(result["radius"], [1.824, 1, 0.6])
    assert result["box/edges/value"][0, 2, 2] == 40


@pytest.mark.parametrize("suffix", ["data", "pdb", "pqr"])
@pytest.mark.parametrize(
    ("name", "saved"),
    [
        ("b.{}", lambda text: text.replace(b"\n", b"\r\n")),
        ("b.{}", lambda text: b"\xef\xbb\xbf" + text),
        ("b.{}", lambda text: text + b"# caf\xe9"),
        ("b.{}.gz", gzip.compress),
        ("b.{}.bz2", bz2.compress),
    ],
    ids=["crlf", "bom", "latin-1", "gzip", "bzip2"],
)
def test_files_as_people_save_them(imported, suffix, name, saved):
    text = {"data": CHAIN, "pdb": PDB, "pqr": PQR}[suffix]
    clean = imported(f"a.{suffix}", text)
    np.testing.assert_equal(imported(name.format(suffix).upper(), saved(text.encode())), clean)


def test_an_indented_pqr_atom_is_not_lost(imported):
    np.testing.assert_equal(imported("a.pqr", "  " + PQR), imported("a.pqr", PQR))


def test_tabs_and_a_name_that_tells_nothing(imported):
    result = imported("start", CHAIN.replace(" ", " \t"), "--format", "lammps")
    np.testing.assert_equal(result, imported("a.data", CHAIN))


BAD_INPUT = [
    ("a.txt", CHAIN, [], "--format"),
    ("a.xyz", "", [], "needs no import"),
    ("a.lmp", "ITEM: TIMESTEP\n0\n", [], "write_data"),
    ("a.data", "", [], "is empty"),
    ("a.data", PDB, [], "no Atoms section"),
    ("a.data", CHAIN.encode("utf-16"), [], "UTF-8"),
    ("a.data.gz", gzip.compress(CHAIN.encode())[:-20], [], "ended before"),
    ("a.data", CHAIN, ["--radius", "0"], "--radius must be a positive"),
    ("a.data", CHAIN, ["--radius", "nan"], "--radius must be a positive"),
    ("a.data", CHAIN, ["--frame", "last"], "--frame"),
    ("a.data", CHAIN, ["--frame", "1"], "only frame 0"),
    ("a.data", CHAIN, ["--atom-style", "atomic"], "have 10 columns"),
    ("a.data", data_file("1 1 -1 1 0 0 0", style="# sphere"), [], "is negative"),
    ("a.data", CHAIN.replace("# full", "# hybrid"), [], "'hybrid' is unknown"),
    ("a.data", CHAIN.partition("Bonds")[0], [], "3 bonds, but it has 0 lines"),
    ("a.data", CHAIN.replace("3 2 30 41", "3 2 30 42"), [], "atom 42"),
    ("a.data", CHAIN.replace("3 2 30 41", "3 2 30 30"), [], "same particle twice"),
    ("a.data", CHAIN.replace("3 2 30 41", "3 2 30"), [], "'3 2 30'"),
    ("a.data", CHAIN.replace("41 1 2", "30 1 2"), [], "the id 30"),
    ("a.data", CHAIN.replace("41 1 2", "41 1 11"), [], "the type 11"),
    ("a.data", CHAIN.replace("0 20 ylo yhi", ""), [], "no 'ylo yhi'"),
    ("a.data", CHAIN.replace("0 20 ylo", "20 0 ylo"), [], "no volume"),
    ("a.data", data_file("1 1 0 nan 0"), [], "position of particle 0"),
    ("a.data", data_file("1 1 0 1,5 0"), [], "'1,5'"),
    ("a.data", data_file("1 1 1 0 0 0"), [], "molecular or charge"),
    ("a.data", data_file("1 1 0 1 0 0 0", style="# sphere"), [], "every radius is 0"),
    ("a.data", CHAIN.replace("3 2 30 41", "3 2 \x1b[2J"), [], r"'3 2 \x1b[2J'"),
    ("a.data", CHAIN.replace("3 2 30 41", "3 b\x1b 30 41"), [], r"the type 'b\x1b'"),
    ("a.data", data_file("1 café 0 0 0").encode("latin-1"), [], "is not UTF-8"),
    ("a.gsd", [gsd_frame(types=["A\tB"])], [], r"the type 'A\tB'"),
    ("a.gsd", "text" * 100, [], "Not a GSD file"),
    ("a.gsd.gz", gzip.compress(b"GSD"), [], "Unpack"),
    ("a.gsd", [], [], "no frames"),
    ("a.gsd", [gsd_frame(N=0, position=None)], [], "no particles"),
    ("a.gsd", [gsd_frame(box=[5, 5, 0, 0, 0, 0])], [], "two-dimensional"),
    ("a.gsd", [gsd_frame(box=[0, 5, 5, 0, 0, 0])], [], "no volume"),
    ("a.gsd", [gsd_frame(typeid=[0, 0, 1])], [], "typeid of 1"),
    ("a.gsd", [gsd_frame(), gsd_frame(charge=[1] * 3)], ["--frame", "2"], "frames 0 to 1"),
    ("a.pdb", CELL, [], "no ATOM"),
    ("a.pdb", PDB, ["--atom-style", "full"], "for LAMMPS"),
    ("a.pdb", PDB.replace("30.000", "thirty"), [], "CRYST1"),
    ("a.pdb", PDB.replace("ATOM      5", "ATOM      2"), [], "share a serial"),
    ("a.pdb", atom(1, "C", 0)[:51], [], "column 54"),
    ("a.pdb", (atom(1, "C", 0) + "END\n") * 2, [], "after END"),
    ("a.pqr", PQR.replace(" 0.6000", ""), [], "10 fields"),
    ("a.pqr", f"MODEL 1\n{PQR}MODEL 2\n{PQR}", [], "several models"),
]


@pytest.mark.parametrize(
    ("name", "content", "options", "cause"), BAD_INPUT, ids=[case[-1] for case in BAD_INPUT]
)
def test_bad_input_is_named_and_creates_nothing(capfd, name, content, options, cause):
    assert main([save(name, content), "new/out.h5md", *options]) == 2
    printed = capfd.readouterr()
    assert printed.out == ""
    assert printed.err.startswith("perrin-import: error: ")
    assert printed.err.count("\n") == 1
    assert cause in printed.err
    assert not Path("new").exists()


def edited(text, draw):
    pieces = ["\n", " ", "\t", "\r", "\x1b", "#", "-", ".", "0", "é", "9e99", "1e308", "1e-320"]
    pieces += ["nan", "inf", "4294967296", "\nEND\n", "\nMODEL\n", "\nENDMDL\n", "\nAtoms\n"]
    for _ in range(draw.randint(1, 3)):
        at, start = draw.randrange(len(text)), draw.randrange(len(text))
        piece = draw.choice(pieces) if draw.random() < 0.75 else text[start:][: draw.randrange(12)]
        removed = draw.choice([0, len(piece), draw.randrange(6)])  # the second keeps the columns
        text = text[:at] + piece + text[at + removed :]
    return text


def assert_sound_start():
    with h5py.File(OUT) as file:
        particles = file["particles/trajectory"]
        count = len(particles["radius"])
        assert particles["position/value"].shape == (1, count, 3)
        assert np.all(particles["radius"][()] > 0)
        for name in ("position/value", "radius", "charge", "box/edges/value"):
            assert np.isfinite(particles.get(name, 0)).all()
        assert set(particles["species"]) == set(range(len(file["parameters/species_names"])))
        for members in file.get("connectivity", {}).values():
            assert np.isin(members, range(count)).all()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.data", CHAIN),
        ("a.lmp", data_file("1 1 2 1 1 1 1", "2 2 0 1 5 5 5") + "\n\nAtom Type Labels\n\n1 C\n"),
        ("a.pdb", PDB),
        ("a.pqr", CELL + PQR),
    ],
    ids=["full", "sphere", "pdb", "pqr"],
)
def test_any_edit_gives_a_sound_file_or_one_line_of_refusal(capfd, name, content):
    draw, statuses = random.Random(1), set()
    for _ in range(int(os.environ.get("PERRIN_TEST_EDITS", "200"))):
        text = edited(content, draw)
        status = main([save(name, text), str(OUT)])
        out, err = capfd.readouterr()
        assert (out + err).replace("\n", "").isprintable(), text
        if status == 0:
            assert_sound_start()
            OUT.unlink()
        else:
            assert (status, err.count("\n"), OUT.exists()) == (2, 1, False), text
        statuses.add(status)
    assert statuses == {0, 2}


def test_an_existing_file_is_kept(capfd):
    OUT.write_text("mine")
    assert main([save("a.data", CHAIN), str(OUT)]) == 2
    assert "exists, so it is kept" in capfd.readouterr().err
    assert OUT.read_text() == "mine"


def test_a_failed_write_leaves_no_file():
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    result = in_a_process(save("a.gsd", [gsd_frame()]), OUT, preexec_fn=limit)
    assert result.returncode == 1
    assert result.stderr.startswith("perrin-import: error: ")
    assert not OUT.exists()


def test_the_libraries_warnings_do_not_leak():
    # MDAnalysis warns of the missing elements, and then of the cell.
    result = in_a_process(save("a.pdb", "CRYST1 none\n" + atom(1, "CA", 0)), OUT)
    assert result.returncode == 2
    assert result.stderr.count("\n") == 1
