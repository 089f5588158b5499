"""Numbers, targets and tables, as Markdown."""

from typing import NamedTuple

NOT_MEASURED = "*Not measured.*"


class Target(NamedTuple):
    bound: float
    unit: str
    at_least: bool
    goal: float | None = None

    def __str__(self):
        goal = "" if self.goal is None else f", goal {self.goal:,g}{self.unit}"
        return f"{'≥' if self.at_least else '≤'} {self.bound:,g}{self.unit}{goal}"

    def verdict(self, value):
        if value is None:
            return ""
        if not self.reaches(value, self.bound):
            return "**missed**"
        return "goal met" if self.goal is not None and self.reaches(value, self.goal) else "met"

    def reaches(self, value, bound):
        return value >= bound if self.at_least else value <= bound


def at_least(bound, unit, goal=None):
    return Target(bound, unit, True, goal)


def at_most(bound, unit, goal=None):
    return Target(bound, unit, False, goal)


def number(value, unit=""):
    if value is None:
        return "–"
    decimals = 0 if isinstance(value, int) or abs(value) >= 100 else 1 if abs(value) >= 1 or not value else 2
    return f"{value:,.{decimals}f}{unit}"


def judged(label, value, target):
    """A row of measure, figure, target and result."""
    return [label, number(value, target.unit), str(target), target.verdict(value)]


def plain(label, figure):
    return [label, figure, "", ""]


def table(headings, rows):
    if not rows:
        return NOT_MEASURED
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def targets(rows):
    return table(["Measure", "Figure", "Target", "Result"], rows)
