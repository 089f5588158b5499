"""Fills page.md with the figures."""

from pathlib import Path
from string import Template

from ..sections import SECTIONS
from . import comparison, features, quality, rivals
from .cells import number, table
from .chart import chart


def write_page(results, folder):
    """`results` holds None for a section that failed."""
    done = {name: result for name, result in results.items() if result}
    figures = {name: result["figures"] for name, result in done.items()}
    compared = [row for row in comparison.comparisons(figures) if row.ratio]
    picture = folder / "performance.svg"
    if compared:
        picture.write_text(chart(compared), encoding="utf-8")
    else:
        picture.unlink(missing_ok=True)
    text = Template(Path(__file__).with_name("page.md").read_text(encoding="utf-8")).substitute(
        chart=f"![The table below, as a bar chart]({picture.name})\n\n" if compared else "",
        costs=rivals.costs(figures),
        verdicts=rivals.verdicts(figures),
        waits=rivals.waits(figures),
        side_by_side=comparison.side_by_side(figures),
        floors=comparison.floors(figures),
        providers=comparison.providers(figures),
        sizes=features.sizes(figures),
        features=features.times(figures),
        feature_targets=features.feature_targets(figures),
        review_tokens=quality.review_tokens(figures),
        review_share=quality.review_share(figures),
        machine="; ".join(dict.fromkeys(result["machine"] for result in done.values())) or "none",
        runs=_runs(results),
        **quality.quality_tables(figures),
    )
    (page := folder / "performance.md").write_text(text, encoding="utf-8")
    return page


def _runs(results):
    rows = []
    for name, section in SECTIONS.items():
        needs = (
            f"`--data`, with `{section.data}/`"
            if section.data
            else "`--hermes`, to compare"
            if section.compares
            else ""
        )
        if result := results.get(name):
            ran = result["date"] + "".join(
                f", {agent} {version}" for agent, version in result["versions"].items()
            )
            rows.append([f"`{name}`", needs, ran, f"{result['seconds']} s", number(result["load"])])
        else:
            rows.append([f"`{name}`", needs, "**failed**" if name in results else "not run", "", ""])
    return table(["Section", "Needs", "Run", "Took", "Load at its start"], rows)
