"""Draws throughput against size."""

from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

from .timing import Timing


def draw(groups: list[list[Timing]], title: str, path: Path) -> None:
    """One panel for each group. Of the variants never fastest nor selected, only grey lines."""
    figure = Figure(figsize=(10, 5 * len(groups)), layout="constrained")
    for axes, timings in zip(figure.subplots(len(groups), squeeze=False).flat, groups, strict=True):
        by_speed = sorted(timings, key=lambda timing: timing.elements_per_second)
        winners = {timing.size: timing.variant.name for timing in by_speed}.values()
        variants = {timing.variant.name: timing.variant for timing in timings}
        for name, variant in sorted(variants.items()):
            points = [
                (t.size, t.elements_per_second / 1e9) for t in timings if t.variant is variant
            ]
            sizes, speeds = zip(*sorted(points), strict=True)
            label = name.partition("__")[2]
            if variant.selected:
                axes.plot(sizes, speeds, "o-", linewidth=2.5, label=f"{label} (selected)", gid=name)
            elif name in winners:
                axes.plot(sizes, speeds, ".--", label=label, gid=name)
            else:
                axes.plot(sizes, speeds, ".-", color="0.8", linewidth=0.7, zorder=1, gid=name)
        axes.set(title=f"{timings[0].variant.kind}, {title}", xscale="log", ylim=(0, None))
        axes.set(xlabel="elements in a call", ylabel="elements a nanosecond")
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize="small")
    with rc_context({"svg.fonttype": "none"}):
        figure.savefig(path, format="svg")
