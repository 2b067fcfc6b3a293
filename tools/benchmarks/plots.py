"""Draws the two kinds of plot on the benchmarks page, as SVG."""

import io
from collections.abc import Mapping, Sequence
from typing import Any

MARKERS = "osD^vP<>X"
# Text stays text, and the same figures give the same file.
STYLE = {"svg.fonttype": "none", "svg.hashsalt": "", "font.size": 9, "axes.grid": True, "grid.alpha": 0.3}


def new_axes() -> Any:
    import matplotlib.figure  # Only tools/bench installs it, and the tests load this module too.

    matplotlib.rcParams.update(STYLE)
    return matplotlib.figure.Figure((8, 3.8), layout="constrained").subplots()


def svg_of(axes: Any) -> bytes:
    axes.figure.legend(loc="outside right upper", frameon=False)
    content = io.BytesIO()
    axes.figure.savefig(content, format="svg", metadata={"Date": None, "Creator": None})
    return content.getvalue()


def dots(rows: Sequence[str], series: Mapping[str, Sequence[float]], label: str) -> bytes:
    """A line for each row, with a dot for each series on a logarithmic scale."""
    axes = new_axes()
    for marker, (name, values) in zip(MARKERS, series.items(), strict=False):
        axes.plot(values, rows, marker, label=name)
    axes.set(xscale="log", xlabel=label)
    axes.invert_yaxis()
    return svg_of(axes)


def curves(x: Sequence[float], series: Mapping[str, Sequence[float]], x_label: str, y_label: str) -> bytes:
    axes = new_axes()
    for index, (name, values) in enumerate(series.items()):
        axes.plot(x, values, marker=MARKERS[index % len(MARKERS)], markersize=4, label=name)
    axes.set(xlabel=x_label, ylabel=y_label)
    return svg_of(axes)
