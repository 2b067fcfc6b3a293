"""What a benchmark found, as Markdown: printed as it comes, and put into docs/benchmarks.md on request."""

import os
import platform
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from benchmarks import CORES, ROOT, BenchError

PAGE = ROOT / "docs" / "benchmarks.md"
TARGET_HEADINGS = ("Measure", "Figure", "Target", "Met")
MET, MISSED = "yes", "**no**"


def line(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def head(*headings: str) -> list[str]:
    return [line(*headings), "|---|" + "--:|" * (len(headings) - 1)]


def machine() -> str:
    named = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    system = platform.freedesktop_os_release()["PRETTY_NAME"]
    processor = named[1] if named else platform.machine()
    return f"Measured on {CORES} cores ({processor}) and {memory:.0f} GiB, under {system}."


class Report:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self.misses: list[str] = []
        self.plots: dict[str, bytes] = {}
        self._targets: list[tuple[str, ...]] = []

    def _add(self, *lines: str) -> None:
        self.lines += lines
        print(*lines, sep="\n", flush=True)

    def text(self, paragraph: str) -> None:
        self._add("", paragraph)

    def table(self, *headings: str) -> None:
        self._add("", *head(*headings))

    def row(self, *cells: str) -> None:
        self._add(line(*cells))

    def wins(self, what: str, streams: Mapping[str, Sequence[str]]) -> None:
        """Say on which streams each peer beats Accrete."""
        found = [f"- {peer}: {', '.join(names)}." for peer, names in streams.items() if names]
        self.text("\n".join([f"{what}:", "", *found]) if found else f"{what}: no peer, on any stream.")

    def plot(self, name: str, caption: str, svg: bytes) -> None:
        self.plots[f"plots/{name}.svg"] = svg
        self.lines += ["", f"![{caption}](plots/{name}.svg)"]

    def target(self, measure: str, figure: str, target: str, met: bool) -> None:
        """Hold a row back for the table of targets that ends the report."""
        self._targets.append((measure, figure, target, MET if met else MISSED))
        if not met:
            self.misses.append(f"{measure}: {figure}; the target is {target}")

    def at_most(self, measure: str, figure: float, limit: float, form: str = ".2f") -> None:
        self.target(measure, format(figure, form), f"at most {limit:,}", figure <= limit)

    def at_least(self, measure: str, figure: float, limit: float, form: str = ".2f") -> None:
        self.target(measure, format(figure, form), f"at least {limit:,}", figure >= limit)

    def finish(self) -> None:
        if self._targets:
            self.table(*TARGET_HEADINGS)
        for cells in self._targets:
            self.row(*cells)


def replace_block(text: str, name: str, lines: list[str]) -> str:
    opening, closing = f"<!-- {name} -->", f"<!-- /{name} -->"
    before, _, rest = text.partition(opening)
    _, found, after = rest.partition(closing)
    if not found:
        raise BenchError(f"the page has no block from {opening} to {closing}")
    return "\n".join([before + opening, *lines, "", closing + after])


def write(name: str, report: Report, page: Path = PAGE) -> None:
    """Replace one section's block, and gather the targets of all the blocks into the summary."""
    text = page.read_text()
    for block, lines in ((name, report.lines), ("machine", ["", machine()]), ("targets", [])):
        text = replace_block(text, block, lines)
    targets = re.findall(rf"^\|.*\| (?:{MET}|{re.escape(MISSED)}) \|$", text, re.MULTILINE)
    page.write_text(replace_block(text, "targets", ["", *head(*TARGET_HEADINGS), *targets]))
    for path, svg in report.plots.items():
        (page.parent / path).parent.mkdir(exist_ok=True)
        (page.parent / path).write_bytes(svg)
