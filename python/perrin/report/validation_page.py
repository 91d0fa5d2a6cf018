"""The page of `perrin validate`'s results."""

import math
from pathlib import Path

from matplotlib.axes import Axes

from .._stored import Json, read_json, reading
from .drawing import colour, finish, floats, make_x_logarithmic, new_axes
from .page import Cell, Page, Plot, Section, Table, Tile, counted, to_precision, with_error

VALIDATION_FILE = "validation.json"
HOW_TO_READ = (
    "A check passes if the measured value is within its band of the expected one. The band comes "
    "from the standard errors, with an allowance for known bias. The mark shows where in the band "
    "a value lies."
)


def draw_series(axes: Axes, series: Json) -> None:
    x, y = floats(series["x"]), floats(series["y"])
    look: Json = {"color": colour(series["colour"]), "label": series["label"] or None}
    if series["style"] == "line":
        axes.plot(x, y, lw=1.2, zorder=1.5, **look)
    elif series["style"] == "reference":
        axes.errorbar(x, y, floats(series["error"]), fmt="s", ms=8, mfc="none", lw=1, **look)
    else:
        axes.errorbar(x, y, floats(series["error"]), fmt="o", lw=1, **look)


def plot_of(figure: Json) -> Plot:
    axes = new_axes(figure["x_label"], figure["y_label"])
    for series in figure["series"]:
        draw_series(axes, series)
    if figure["x_scale"] == "log":
        make_x_logarithmic(axes)
    return finish(axes, figure["name"], figure["title"])


def row_of(check: Json) -> list[Cell]:
    """A measurement that could not be made is null."""
    measured, expected, band = check["measured"], check["expected"], check["band"]
    place = (measured - expected) / band if band and None not in (measured, expected) else None
    error = math.hypot(check["error"] or 0, check["expected_error"] or 0) or band
    values = (
        with_error(measured, check["error"]) if check["error"] else to_precision(measured, error),
        with_error(expected, check["expected_error"])
        if check["expected_error"]
        else to_precision(expected, error),
        to_precision(band, band),
    )
    return [
        Cell(check["name"]),
        *(Cell(value, number=True) for value in values),
        Cell(gauge=place),
        Cell(passed=check["passed"]),
        Cell(check["source"]),
    ]


def section_of(case: Json) -> Section:
    section = Section(case["title"], case["passed"], [case["description"]])
    if case["failure"]:
        section.paragraphs.append(f"The case could not be run: {case['failure']}")
    if case["checks"]:
        header = ["Check", "Measured", "Expected", "Band", "", "Verdict", "Source"]
        section.tables.append(Table(header, [row_of(check) for check in case["checks"]]))
    section.plots = [plot_of(figure) for figure in case["figures"]]
    return section


def passed_of(items: list[Json]) -> str:
    return f"{sum(item['passed'] for item in items)} of {len(items)}"


def tiles_of(suite: Json) -> list[Tile]:
    cases = suite["cases"]
    failed = ", ".join(case["name"] for case in cases if not case["passed"])
    checks = [check for case in cases for check in case["checks"]]
    return [
        Tile("Cases passed", passed_of(cases), f"failed: {failed}" if failed else ""),
        Tile("Checks passed", passed_of(checks)),
        Tile(
            "False alarms",
            f"≤ {100 * suite['false_alarm_rate']:.2g}%",
            "the chance that a correct program fails",
        ),
        Tile("Time", counted(round(suite["seconds"]), "second"), suite["hardware"]),
    ]


def validation_page(directory: Path) -> Page:
    path = directory / VALIDATION_FILE
    suite = read_json(path)
    with reading(path):
        facts = [
            f"version {suite['version']}",
            f"placement {suite['placement']}",
            f"seed {suite['seed']}",
            *(f"--set {setting}" for setting in suite["overrides"]),
        ]
        sections = [Section("How to read this", paragraphs=[HOW_TO_READ])]
        sections += map(section_of, suite["cases"])
        title = f"The {suite['suite']} suite"
        return Page("validation", title, facts, tiles_of(suite), sections, suite["passed"])
