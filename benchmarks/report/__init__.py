"""Fills page.md and results.md with the figures."""

from pathlib import Path
from string import Template

from ..sections import SECTIONS
from . import comparison, features, quality, rivals
from .cells import number, table

_PAGES = {"page.md": "docs/performance.md", "results.md": "benchmarks/results.md"}


def write_pages(results, project):
    """`results` holds None for a section that failed."""
    done = {name: result for name, result in results.items() if result}
    figures = {name: result["figures"] for name, result in done.items()}
    parts = quality.quality_tables(figures) | {
        "costs": rivals.costs(figures),
        "verdicts": rivals.verdicts(figures),
        "versions": rivals.versions(done["rivals"]["versions"] if "rivals" in done else {}),
        "editors": features.headline(figures),
        "waits": features.waits(figures),
        "side_by_side": comparison.side_by_side(figures),
        "floors": comparison.floors(figures),
        "providers": comparison.providers(figures),
        "sizes": features.sizes(figures),
        "features": features.times(figures),
        "feature_targets": features.feature_targets(figures),
        "machine": "; ".join(dict.fromkeys(result["machine"] for result in done.values())) or "none",
        "runs": _runs(results),
    }
    for template, name in _PAGES.items():
        text = Template(Path(__file__).with_name(template).read_text(encoding="utf-8")).substitute(parts)
        (project / name).parent.mkdir(exist_ok=True)
        (project / name).write_text(text, encoding="utf-8")
    return [project / name for name in _PAGES.values()]


def _runs(results):
    rows = []
    for name in SECTIONS:
        if result := results.get(name):
            ran = ", ".join([result["date"], *map(" ".join, result["versions"].items())])
            rows.append([f"`{name}`", ran, f"{result['seconds']} s", number(result["load"])])
        else:
            rows.append([f"`{name}`", "**failed**" if name in results else "not run", "", ""])
    return table(["Section", "Run", "Took", "Load at its start"], rows)
