"""Training curves as SVG or PDF."""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pfnet_core.errors import PFNetError
from pfnet_core.storage.atomic import replacing

_COLUMNS = 3


class Line(NamedTuple):
    run: str
    colour: str
    points: NDArray[np.float64]
    """(2, n): steps and values."""


def write_curves(plots: dict[str, list[Line]], logarithmic: bool, target: Path) -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    if target.suffix.lower() not in (".svg", ".pdf"):
        raise PFNetError(f"The name {target} should end in .svg or .pdf.")
    lines = math.ceil(len(plots) / _COLUMNS)
    with rc_context({"pdf.fonttype": 42, "svg.fonttype": "none"}):
        figure, handles = Figure((3.2 * _COLUMNS, 2.3 * lines + 0.4), layout="constrained"), {}
        for number, (name, curves) in enumerate(plots.items(), 1):
            axes = figure.add_subplot(lines, _COLUMNS, number, xlabel="step")
            axes.set_title(name, parse_math=False)
            axes.set_yscale("log" if logarithmic else "linear")
            for curve in curves:
                marker = "." if name.startswith("val_") else ""
                (handles[curve.run],) = axes.plot(*curve.points, color=curve.colour, marker=marker)
        legend = figure.legend(
            handles.values(), handles, loc="outside lower center", ncols=4, frameon=False
        )
        for text in legend.get_texts():
            text.set_parse_math(False)
        with replacing(target) as temporary:
            figure.savefig(temporary, format=target.suffix[1:].lower())
