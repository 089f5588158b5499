"""A run as one HTML page that needs no script and no other file."""

from collections.abc import Iterator
from html import escape
from importlib.resources import files
from itertools import accumulate
from string import Template

from ..core.text import counted, one_line
from .population import FATES, Organism, Population, percent
from .result import ENDINGS, Result, difference

_WIDTH, _HEIGHT, _LEFT, _TOP = 860, 200, 44, 12
_MAX_LISTED = 500
_DIFF_CLASSES = {"+": "added", "-": "removed", "@": "hunk"}


def render(result: Result, title: str, spent: str = "") -> str:
    population, overfit = result.population, {organism.id for organism in result.overfit}
    facts = [
        f"{counted(len(population.organisms) - 1, 'variant')},",
        f"{len(population.evaluated) - 1} evaluated in full.",
        f"{len(overfit)} overfit." if overfit else "",
        ENDINGS[result.ending],
    ]
    line = population.lineage(result.best)
    page = Template((files(__package__) / "report.html").read_text(encoding="utf-8"))
    return page.substitute(
        title=escape(title),
        conclusion=escape(result.conclusion),
        facts=escape(" ".join(fact for fact in facts if fact)),
        spent=escape(spent),
        figures="".join(_figures(result)),
        best=escape(result.best.text),
        diff=_diff(result.diff),
        curve="".join(_curve(population, overfit)),
        lineage="".join(_tree(population, line, overfit)),
    )


def _figures(result: Result) -> Iterator[str]:
    seed, best = result.seed, result.best
    for name, role, count, before, after in (
        ("Train", "shown to the mutator", len(seed.train_scores), seed.train, best.train),
        ("Holdout", "chose the winner", len(seed.holdout_scores), seed.holdout, best.holdout),
        ("Final", "no part in selection", result.final_cases, result.seed_final, result.best_final),
    ):
        value = "<span>not measured</span>"
        if count and before is not None and after is not None:
            value = f"<span>{percent(before)} →</span> {percent(after)}"
        yield f"<div><h3>{name}</h3><b>{value}</b><small>{counted(count, 'case')}, {role}</small></div>"


def _curve(population: Population, overfit: set[int]) -> Iterator[str]:
    last = max(1, len(population.organisms) - 1)

    def x(number: int) -> int:
        return round(_LEFT + 12 + (_WIDTH - _LEFT - 28) * number / last)

    def y(score: float) -> int:
        return round(_TOP + _HEIGHT * (1 - score))

    for share in (0, 0.25, 0.5, 0.75, 1):
        yield f'<path class="grid" d="M{_LEFT} {y(share)}H{_WIDTH}"/>'
        yield f'<text x="{_LEFT - 6}" y="{y(share) + 4}" text-anchor="end">{share:.0%}</text>'
    for number in range(0, last + 1, -(-last // 10)):
        yield f'<text x="{x(number)}" y="{y(0) + 20}" text-anchor="middle">{number or "seed"}</text>'
    for part in ("train", "holdout") if population.best.holdout_scores else ("train",):
        scores = [getattr(organism, part) for organism in population.evaluated]
        steps = [
            f"H{x(o.id)}V{y(top)}"
            for o, top in zip(population.evaluated, accumulate(scores, max), strict=True)
        ]
        yield f'<path class="{part}" d="M{x(0)} {y(scores[0])}{"".join(steps)}H{x(last)}"/>'
        for organism, score in zip(population.evaluated, scores, strict=True):
            note = (
                f"{_name(organism)}: {part} {percent(score)}{', overfit' if organism.id in overfit else ''}"
            )
            place = f'cx="{x(organism.id)}" cy="{y(score)}" r="{3.5 if part == "train" else 6}"'
            yield f'<circle class="{part}" {place}><title>{note}</title></circle>'


def _tree(population: Population, line: list[Organism], overfit: set[int]) -> Iterator[str]:
    """Depth first. The winner's line is the trunk, and does not indent."""
    trunk = {organism.id for organism in line}
    waiting = [(line[0], 0)]
    listed = 0
    while waiting:
        organism, depth = waiting.pop()
        children = sorted(population.children(organism), key=lambda child: (child.id not in trunk, -child.id))
        waiting += [(child, 0 if child.id in trunk else depth + 1) for child in children]
        listed += organism.id not in trunk
        if listed <= _MAX_LISTED or organism.id in trunk:
            tags = ["best"] * (organism is line[-1]) + ["overfit"] * (organism.id in overfit)
            yield _entry(population, organism, depth, tags)
    if listed > _MAX_LISTED:
        yield f"<p>{counted(listed - _MAX_LISTED, 'more variant')} off the winner's line are not listed.</p>"


def _entry(population: Population, organism: Organism, depth: int, tags: list[str]) -> str:
    scores = FATES.get(organism.fate) or f"train {percent(organism.train)}"
    scores += f" · holdout {percent(organism.holdout)}" if organism.holdout_scores else ""
    body = f"<pre>{escape(organism.text)}</pre>"
    if organism.parent is not None:
        parent = population.organisms[organism.parent]
        change = _diff(difference(parent.text, organism.text)) if organism.text else ""
        body = f"<p>Child of {_name(parent).lower()}. {escape(organism.summary)}</p>{change}"
    if failure := next((score.feedback for score in organism.train_scores if score.feedback), ""):
        body += f"<p>A training case that it fails:</p><pre>{escape(failure)}</pre>"
    badges = "".join(f'<mark class="{tag}">{tag}</mark>' for tag in tags)
    return (
        f'<details class="{organism.fate} {"branch" if depth else "trunk"}" style="--depth:{min(depth, 8)}">'
        f"<summary><b>{_name(organism)}</b>{badges}<span>{escape(one_line(organism.summary, 200))}</span>"
        f"<small>{scores}</small></summary>{body}</details>"
    )


def _name(organism: Organism) -> str:
    return f"Variant {organism.id}" if organism.id else "Seed"


def _diff(diff: str) -> str:
    lines = diff.split("\n")[2:-1]
    marked = "".join(
        f'<span class="{_DIFF_CLASSES.get(line[:1], "")}">{escape(line)}</span>' for line in lines
    )
    return f'<pre class="diff">{marked}</pre>' if lines else "<p>None.</p>"
