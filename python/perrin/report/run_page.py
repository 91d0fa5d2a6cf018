"""The page of a run's directory."""

from dataclasses import replace
from pathlib import Path

from .._stored import Json, read_json, reading
from . import diffusion, structure
from .observables import observables_sections, read_columns
from .page import Page, Section, Tile, counted
from .performance import performance_section
from .snapshot import snapshot
from .trajectory import read_sample
from .units import Units


def structure_section(
    directory: Path, units: Units, stage: int | None = None, name: str = ""
) -> Section:
    trajectory_file, analysis_file = directory / "trajectory.h5md", directory / "analysis.json"
    analysis = read_json(analysis_file) if analysis_file.exists() else {}
    sample = read_sample(trajectory_file, stage)
    units = sample.units if sample else units  # a run that goes on has no summary to tell
    with reading(analysis_file):
        if name:
            analysis = analysis.get("stages", {}).get(name)
        plots = structure.analysed_plots(analysis, units) if analysis else []
    if sample is None:
        text = "There are no frames to draw. A run writes them if output.trajectory.every is not 0."
        return Section("Structure", paragraphs=[] if plots else [text], plots=plots)
    with reading(trajectory_file):
        plots = [snapshot(sample), *(plots or structure.sampled_plots(sample))]
    return Section("Structure", plots=plots)


def diffusion_section(found: Json, units: Units) -> Section:
    return Section(
        "Diffusion",
        paragraphs=diffusion.why_no_long_time(found),
        tables=diffusion.diffusion_tables(found, units),
        plots=[diffusion.msd_plot(found, units), diffusion.crossover_plot(found, units)],
    )


def stage_sections(
    directory: Path, summary: Json, index: int, name: str, observed: list[Section], units: Units
) -> list[Section]:
    sections = [
        structure_section(directory, units, index, name),
        diffusion_section(summary["diffusion"], units),
        *observed,
        performance_section(summary),
    ]
    if name:
        for section in sections:
            section.title = f"{name}: {section.title.lower()}"
            section.plots = [replace(plot, name=f"{name}-{plot.name}") for plot in section.plots]
    return sections


def tiles_of(summary: Json, units: Units) -> list[Tile]:
    where = f"{summary['placement']}, {summary['precision']} precision"
    tiles = diffusion.diffusion_tiles(summary["diffusion"], units)
    tiles.append(Tile("Time of a step", f"{summary['ms_per_step']:.3g} ms", where))
    if (error := summary["mobility_error"]) is not None:
        tiles.append(Tile("Mobility error", f"{error:.1e}", "measured against the exact sum"))
    if (error := summary.get("electrostatic_error")) is not None:
        tiles.append(Tile("Electrostatic error", f"{error:.1e}", "measured against the exact sum"))
    return tiles


def fill_from_summary(page: Page, directory: Path, summary: Json) -> None:
    stages = list(summary.get("stages", {"": summary}).items())
    page.facts = [counted(summary["particles"], "particle"), counted(summary["steps"], "step")]
    if "stages" in summary:
        page.facts[-1] += f" in the last stage, {stages[-1][0]}"
    page.facts.append(f"seed {summary['seed']}")
    if names := summary.get("units"):
        page.facts.append(f"in {names['length']}, {names['time']} and {names['energy']}")
    units = Units(physical="units" in summary)
    page.tiles = tiles_of(summary, units)
    columns = read_columns(directory / "observables.csv")
    # The last stage is usually the one that the others prepare for.
    for index, (name, stage) in reversed(list(enumerate(stages))):
        first_step = sum(earlier["steps"] for _, earlier in stages[:index])
        with reading(directory / "observables.csv"):
            observed = observables_sections(columns, stage, first_step, units)
        page.sections += stage_sections(directory, stage, index, name, observed, units)


def run_page(directory: Path) -> Page:
    page = Page("run", directory.resolve().name, [], [], [])
    summary_file, config_file = directory / "summary.json", directory / "config.yaml"
    if summary_file.exists():
        with reading(summary_file):
            fill_from_summary(page, directory, read_json(summary_file))
    else:
        page.facts = ["This run has not finished, so it has no diffusion or timings yet."]
        page.sections.append(structure_section(directory, Units(physical=False)))
    if config_file.exists():
        with reading(config_file):
            listing = config_file.read_text(encoding="utf-8-sig", errors="replace")
        page.sections.append(Section("Configuration", listing=listing))
    return page
