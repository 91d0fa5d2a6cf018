"""The docs, against the parser and the files that they name."""

import json
import re
from pathlib import Path

import pytest

from harness import ROOT, perrin, write_config

DOCS = ROOT / "docs"
NONSENSE = "qqqqqqqqqq"


def choices(result):
    """What a refusal of NONSENSE offers in its place."""
    found = re.search(rf"unknown \w+ '{NONSENSE}'; use (.*?)( \(|$)", result.stderr)
    return re.split(", | or ", found[1]) if found else []


def run_with(*settings):
    words = [word for setting in settings for word in ("--set", setting)]
    return perrin("run", write_config(Path("base.yaml")), "--dry-run", *words)


def keys_under(path):
    """The dotted keys that the parser takes there."""
    named = path in ("particles.types", "particles.chains")
    names = ["NAME"] if named else choices(run_with(f"{path}.{NONSENSE}=1".lstrip(".")))
    keys = {f"{path}.{name}".lstrip(".") for name in names} - {"forces", "stages"}
    return {leaf for key in keys for leaf in keys_under(key)} or {path}


def tables(page):
    """Each table's heading in the page, its header, and its rows as lists of cells."""
    for heading, text in re.findall(r"^#+ ([^\n]*)\n(.*?)(?=^#|\Z)", page.read_text(), re.M | re.S):
        for table in re.findall(r"(?:^\|.*\n)+", text, re.M):
            header, _, *rows = (line[2:-2].split(" | ") for line in table.splitlines())
            yield heading, header, rows


def in_code(cell):
    return re.findall(r"`([\w.]+)`", cell)


def test_the_reference_has_every_key_and_no_other():
    documented = set()
    for heading, header, rows in tables(DOCS / "configuration.md"):
        prefix = "" if " " in heading else f"{heading}."
        documented |= {prefix + in_code(row[0])[0] for row in rows if header[0] == "Key"}
    # These take the keys of compute.ewald again.
    parsed = {re.sub(r"(ewald\.(product|block))\..*", r"\1", key) for key in keys_under("")}
    assert documented == parsed


def test_the_reference_has_every_force_with_its_keys():
    documented = {}
    for _, header, rows in tables(DOCS / "forces.md"):
        for row in rows if header[0] == "`kind`" else []:
            documented[in_code(row[0])[0]] = set(in_code(row[1])) - {"start"}
    kinds = choices(run_with(f"forces.f.kind={NONSENSE}"))
    assert set(documented) == set(kinds)
    shared = {"kind", "types", "between", "exclude", "links"}
    assert all(f"`{key}" in (DOCS / "forces.md").read_text() for key in shared)
    for kind in kinds:
        parsed = choices(run_with(f"forces.f={{kind: {kind}, {NONSENSE}: 1}}"))
        assert documented[kind] == set(parsed) - shared, kind


def test_the_reference_has_every_key_of_a_sweep(config, tmp_path):
    def offered(**keys):
        (tmp_path / "sweep.yaml").write_text(json.dumps({"base": config.name} | keys))
        return choices(perrin("sweep", "sweep.yaml"))

    page = DOCS / "sweeps.md"
    found = {header[0]: [row[0] for row in rows] for _, header, rows in tables(page)}
    assert set(in_code(" ".join(found["Key"]))) == set(offered(**{NONSENSE: 1}))
    assert set(in_code(" ".join(found["Key of `slurm`"]))) == set(offered(slurm={NONSENSE: 1}))
    of_range = offered(vary={"run.dt": {"from": 1, NONSENSE: 1}})
    assert set(re.findall(r"(\w+):", " ".join(found["Range"]))) == set(of_range)


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))], ids=lambda p: p.name
)
def test_every_link_leads_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_readme_names_the_packages_that_the_scripts_install():
    script = (ROOT / "scripts/setup.sh").read_text()
    readme = (ROOT / "README.md").read_text().replace("\\\n", "")
    needed = re.search(r"build_packages=\((.*?)\)", script, re.S)[1]
    assert set(re.search(r"apt-get install (.*)", readme)[1].split()) == set(needed.split())
