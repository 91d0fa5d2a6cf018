"""What a page is made of. All of it is plain text, which the template escapes."""

import base64
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import jinja2

ABSENT = "\N{EN DASH}"


@dataclass
class Plot:
    name: str
    title: str
    caption: str
    svg: str

    @property
    def file_stem(self) -> str:
        return re.sub(r"[^\w -]", "_", self.name)

    @property
    def address(self) -> str:
        return "data:image/svg+xml;base64," + base64.b64encode(self.svg.encode()).decode()


@dataclass
class Tile:
    label: str
    value: str
    detail: str = ""


@dataclass
class Cell:
    text: str = ""
    number: bool = False
    passed: bool | None = None  # makes it a verdict
    gauge: float | None = None  # a mark on a band from -1 to 1


@dataclass
class Table:
    header: list[str]
    rows: list[list[Cell]]


@dataclass
class Section:
    title: str
    passed: bool | None = None
    paragraphs: list[str] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    plots: list[Plot] = field(default_factory=list)
    listing: str = ""


@dataclass
class Page:
    kind: str
    title: str
    facts: list[str]
    tiles: list[Tile]
    sections: list[Section]
    passed: bool | None = None


def number(value: float | None, form: str = ".4g") -> str:
    return ABSENT if value is None else format(value, form)


def to_precision(value: float | None, error: float | None) -> str:
    """The value, down to the second digit of the error."""
    if value is None or not error:
        return number(value)
    size = max(abs(value), error)
    last = max(math.floor(math.log10(error)) - 1, math.floor(math.log10(size)) - 7)
    if last >= -7 and size < 1e6:
        return f"{round(value, -last):z.{max(0, -last)}f}"
    return f"{value:.{math.floor(math.log10(size)) - last}e}"


def with_error(value: float | None, error: float | None) -> str:
    text = to_precision(value, error)
    return f"{text} ± {to_precision(error, error)}" if error else text


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def plots_of(pages: Sequence[Page]) -> Iterator[Plot]:
    return (plot for page in pages for section in page.sections for plot in section.plots)


def to_html(pages: Sequence[Page]) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return templates.get_template("page.html").render(pages=pages)
