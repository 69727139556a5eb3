"""Draws speed-ups as bars on a logarithmic scale, so that a loss shows as plainly as a win."""

import math
from html import escape

LABELS, BARS, ROW, TOP = 330, 400, 24, 44


def draw(title: str, bars: list[tuple[str, float]]) -> str:
    low = math.floor(math.log2(min([0.5] + [ratio for _, ratio in bars])))
    high = math.ceil(math.log2(max([2.0] + [ratio for _, ratio in bars])))
    bottom = TOP + ROW * len(bars)

    def x(ratio: float) -> float:
        return round(LABELS + BARS * (math.log2(ratio) - low) / (high - low), 1)

    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{LABELS + BARS + 60}"'
        f' height="{bottom + 30}" font-family="sans-serif" font-size="13" fill="#222">',
        '<rect width="100%" height="100%" fill="#fff"/>',
        f'<text x="12" y="24" font-weight="bold">{escape(title)}</text>',
    ]
    for tick in (2.0**power for power in range(low, high + 1)):
        stroke = "#555" if tick == 1 else "#ddd"
        lines.append(f'<path d="M{x(tick)} {TOP - 4}V{bottom}" stroke="{stroke}"/>')
        lines.append(f'<text x="{x(tick)}" y="{bottom + 18}" text-anchor="middle">{tick:g}×</text>')
    for row, (label, ratio) in enumerate(bars):
        y = TOP + ROW * row
        left, right = sorted((x(1), x(ratio)))
        colour = "#2a6f97" if ratio >= 1 else "#c8553d"
        lines += [
            f'<text x="{LABELS - 10}" y="{y + 14}" text-anchor="end">{escape(label)}</text>',
            f'<rect x="{left}" y="{y + 2}" width="{right - left:.1f}" height="16" fill="{colour}"/>',
            f'<text x="{right + 6:.1f}" y="{y + 14}">{ratio:.2f}×</text>',
        ]
    return "\n".join([*lines, "</svg>\n"])
