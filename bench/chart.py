"""Draws each comparison against its target, from the results gathered in a file."""

import argparse
import math
import statistics
from collections.abc import Iterator, Mapping, Sequence
from html import escape
from pathlib import Path

import harness
import rows
from rows import Goal, Row

targets: list[str] = []

DEFAULT_OUTPUT = harness.ROOT / "docs/speed.svg"

WIDTH, TOP, ROW_HEIGHT, BOTTOM, PADDING = 860, 64, 40, 52, 16
PLOT_LEFT, PLOT_RIGHT = 300, 680
TICKS = (0.25, 0.5, 1, 2, 4, 8)

# It has a background of its own, as a page's theme need not be the one that the query sees.
STYLE = """
svg { --paper: #fff; --ink: #1f2328; --faint: #59636e; --grid: #d1d9e0;
      --met: #54aeff; --missed: #fb8f44; font: 13px system-ui, sans-serif }
@media (prefers-color-scheme: dark) {
  svg { --paper: #0d1117; --ink: #f0f6fc; --faint: #9198a1; --grid: #3d444d;
        --met: #1f6feb; --missed: #bd561d }
}
text { fill: var(--ink) }
.paper { fill: var(--paper) } .met { fill: var(--met) } .missed { fill: var(--missed) }
.faint { fill: var(--faint); font-size: 12px } .strong { font-weight: 600 }
.middle { text-anchor: middle } .grid { stroke: var(--grid) } .ink { stroke: var(--ink) }
"""


def place(margin: float) -> float:
    """On a logarithmic scale. What lies beyond it is drawn at its end."""
    low, high = TICKS[0], TICKS[-1]
    share = math.log(min(max(margin, low), high) / low, high / low)
    return round(PLOT_LEFT + share * (PLOT_RIGHT - PLOT_LEFT), 1)


def text(x: float, y: float, style: str, words: str) -> str:
    return f'<text x="{x}" y="{y}" class="{style}">{escape(words)}</text>'


def line(x1: float, y1: float, x2: float, y2: float, style: str) -> str:
    return f'<line x1="{x1}" y1="{y1}" x2="{x2}" y2="{y2}" class="{style}"/>'


def draw_row(goal: Goal, values: Sequence[float] | None, y: float) -> Iterator[str]:
    figures = PLOT_RIGHT + PADDING
    yield text(PADDING, y - 3, "", goal.work)
    yield text(PADDING, y + 12, "faint", f"beside {goal.beside}")
    yield text(figures, y + 12, "faint", f"target: {goal.describe_target()}")
    if not values:
        yield text(figures, y - 3, "faint", "not measured")
        return
    median = statistics.median(values)
    verdict = goal.verdict(median)
    yield text(figures, y - 3, "strong", f"{median:.2f}{goal.unit}, {verdict}")
    left, right = sorted((place(1), place(goal.margin(median))))
    width = max(right - left, 2)
    yield f'<rect x="{left}" y="{y - 9}" width="{width:.1f}" height="18" class="{verdict}"/>'
    ends = [place(goal.margin(value)) for value in (min(values), max(values))]
    yield line(ends[0], y, ends[1], y, "ink")
    yield from (line(end, y - 4, end, y + 4, "ink") for end in ends)


def draw(results: Mapping[Row, Sequence[float]]) -> Iterator[str]:
    foot = TOP + ROW_HEIGHT * len(Row)
    size = f'width="{WIDTH}" height="{foot + BOTTOM}"'
    title = "Freshet beside its rivals, against each target"
    yield f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {WIDTH} {foot + BOTTOM}">'
    yield f"<title>{title}</title><style>{STYLE}</style>"
    yield f'<rect {size} rx="6" class="paper"/>'
    yield text(PADDING, 26, "strong", title)
    yield text(PADDING, 44, "faint", "A bar ends at the median, and its line spans all rounds.")
    for tick in TICKS:
        yield line(place(tick), TOP, place(tick), foot, "ink" if tick == 1 else "grid")
        yield text(place(tick), foot + 16, "faint middle", "target" if tick == 1 else f"{tick:g}")
    caption = f"Times better than the target, cut off at {TICKS[0]} and {TICKS[-1]}"
    yield text((PLOT_LEFT + PLOT_RIGHT) / 2, foot + 36, "faint middle", caption)
    for number, row in enumerate(Row):
        yield from draw_row(row.value, results.get(row), TOP + (number + 0.5) * ROW_HEIGHT)
    yield "</svg>"


def write(results_file: Path, output: Path) -> None:
    results = rows.read(results_file)
    output.write_text("".join(f"{part}\n" for part in draw(results)))
    for row in Row:
        print(row.value.describe(results.get(row, ())))
    print(f"\nThe chart is in {output}")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, help=f"as named in {rows.VARIABLE} during the runs")
    parser.add_argument("--output", type=Path, default=DEFAULT_OUTPUT, help="an SVG file")


def run(args: argparse.Namespace) -> None:
    write(args.file, args.output)
