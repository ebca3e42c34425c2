"""The ratios as an SVG: a dot for each workload and a tick for each family's mean."""

import math
from xml.sax.saxutils import escape

from .measure import Result
from .report import by_family, mean_ratio, times

LEFT, PLOT_WIDTH, RIGHT, TOP, ROW = 90, 560, 80, 58, 26
INK, GRID, DOT = "#24292f", "#d8dee4", "#0969da"


def text(x: float, y: float, content: str, anchor: str = "start") -> str:
    return f'<text x="{x:.1f}" y="{y}" text-anchor="{anchor}">{escape(content)}</text>'


def vertical(x: float, top: float, bottom: float, colour: str, width: int = 1) -> str:
    return f'<path d="M{x:.1f} {top}V{bottom}" stroke="{colour}" stroke-width="{width}"/>'


def draw(results: list[Result]) -> str:
    families = by_family(results)
    ratios = [1.0, 2.0, *(result.ratio for result in results if result.ratio)]
    low, high = math.floor(math.log2(min(ratios))), math.ceil(math.log2(max(ratios)))
    width, bottom = LEFT + PLOT_WIDTH + RIGHT, TOP + ROW * len(families)

    def place(ratio: float | None) -> float:
        return LEFT + PLOT_WIDTH * (math.log2(ratio or 1) - low) / (high - low)

    parts = [
        text(12, 22, "The fastest peer's time over normpack's. Further right is better."),
        text(
            12,
            40,
            "Dot: a shape. Hollow, or *: against scalar or unfused code. Tick: geometric mean.",
        ),
    ]
    for power in range(low, high + 1):
        parts.append(vertical(place(2**power), TOP, bottom, GRID if power else INK))
        parts.append(text(place(2**power), bottom + 16, f"{2**power:g}x", "middle"))
    for index, (family, members) in enumerate(families.items()):
        y = TOP + ROW * index + ROW // 2
        mean = mean_ratio(members)
        parts += [
            f'<circle cx="{place(member.ratio):.1f}" cy="{y}" r="4" stroke="{DOT}" '
            f'fill="{"none" if member.rests_on_fallback else DOT}" fill-opacity="0.6">'
            f"<title>{escape(str(member.workload))}: {times(member.ratio)}</title></circle>"
            for member in members
        ]
        marked = any(member.rests_on_fallback for member in members)
        parts += [
            vertical(place(mean), y - 9, y + 9, INK, 2),
            text(LEFT - 12, y + 4, family, "end"),
            text(LEFT + PLOT_WIDTH + 16, y + 4, times(mean, marked)),
        ]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{bottom + 28}" '
        f'font-family="sans-serif" font-size="13" fill="{INK}">\n'
        '<rect width="100%" height="100%" fill="white"/>\n' + "\n".join(parts) + "\n</svg>\n"
    )
