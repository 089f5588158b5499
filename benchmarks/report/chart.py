"""The comparison as an SVG bar chart. It has a background of its own, so it reads on any page."""

from html import escape
from math import log10

_WIDTH, _TOP, _ROW = 920, 84, 25
_LEFT, _RIGHT = 270, 635
_TICKS = (0.1, 0.3, 1, 3, 10, 30, 100)
_STYLE = """
svg { --paper: #fff; --ink: #1f2328; --soft: #59636e; --grid: #d8dee4; --met: #2f6fde; --missed: #c9510c }
@media (prefers-color-scheme: dark) {
  svg { --paper: #0d1117; --ink: #e6edf3; --soft: #9ba5b0; --grid: #30363d }
  svg { --met: #4c8df6; --missed: #f0883e }
}
text { font: 13px system-ui, sans-serif; fill: var(--ink) }
.title { font-size: 16px; font-weight: 600 }
.soft { fill: var(--soft) } .paper { fill: var(--paper) } .met { fill: var(--met) }
.missed { fill: var(--missed) } .grid { stroke: var(--grid) } .mark { stroke: var(--ink); stroke-width: 2 }
"""


def chart(rows):
    bottom = _TOP + _ROW * len(rows)
    title = "Hermes ÷ Nightdesk: time, memory and size"
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {bottom + 16}" role="img">',
        f"<title>{title}</title><style>{_STYLE}</style>",
        '<rect class="paper" width="100%" height="100%" rx="8"/>',
        _text(16, 28, title, "title"),
        _text(16, 48, "Logarithmic scale. Left of 1×, Hermes is ahead. A tick marks the target.", "soft"),
        _text(_WIDTH - 128, _TOP - 8, "Nightdesk", "soft", "end"),
        _text(_WIDTH - 16, _TOP - 8, "Hermes", "soft", "end"),
    ]
    for tick in _TICKS:
        parts.append(f'<path class="grid" d="M{_x(tick):.0f} {_TOP}V{bottom}"/>')
        parts.append(_text(_x(tick), _TOP - 8, f"{tick}×", "soft", "middle"))
    for index, row in enumerate(rows):
        parts += _bar(row, _TOP + _ROW * index)
    return "\n".join([*parts, "</svg>\n"])


def _bar(row, top):
    missed, baseline = "missed" in row.verdict, top + 17
    start, end = sorted((_x(1), _x(row.ratio)))
    kind = "missed" if missed else "met" if row.target else "soft"
    yield _text(_LEFT - 10, baseline, row.label, anchor="end")
    yield f'<rect class="{kind}" x="{start:.0f}" y="{top + 5}" width="{end - start:.0f}" height="15"/>'
    if row.target and row.target.unit == "×":
        yield f'<path class="mark" d="M{_x(row.target.bound):.0f} {top + 2}v21"/>'
        end = max(end, _x(row.target.bound))
    yield _text(end + 6, baseline, f"{row.ratio:.1f}×{' missed' * missed}", "missed" if missed else "")
    yield _text(_WIDTH - 128, baseline, row.ours, anchor="end")
    yield _text(_WIDTH - 16, baseline, row.theirs, "soft", "end")


def _x(ratio):
    low, high = log10(_TICKS[0]), log10(_TICKS[-1])
    return _LEFT + (_RIGHT - _LEFT) * (min(max(log10(ratio), low), high) - low) / (high - low)


def _text(x, y, text, kind="", anchor="start"):
    return f'<text x="{x:.0f}" y="{y}" class="{kind}" text-anchor="{anchor}">{escape(text)}</text>'
