"""The tables that set Nightdesk beside Hermes, and beside the floors."""

from typing import NamedTuple

from .cells import Target, at_least, at_most, judged, number, plain, table, targets

_STEP, _SHELL, _SEARCH = at_least(25, "×", 50), at_least(10, "×"), at_least(3, "×")
_QUERY, _MEMORY = at_least(4, "×", 10), at_most(100, " MiB", 90)


class Measure(NamedTuple):
    label: str
    section: str
    key: str
    unit: str
    target: Target
    """In `×`, it applies to Hermes's figure over ours; otherwise to ours."""
    ours: str = "nightdesk"


_MEASURES = [
    Measure("Read step", "steps", "read", " ms", _STEP),
    Measure("Read step, late in a session", "long", "read", " ms", _STEP),
    Measure("Edit step, mode ask", "steps", "edit", " ms", _STEP),
    Measure("Edit step, mode auto", "steps", "edit", " ms", _STEP, "auto"),
    Measure("Edit step, late in a session", "long", "edit", " ms", _STEP),
    Measure("Shell step, mode ask", "steps", "shell", " ms", _SHELL),
    Measure("Shell step, mode auto (sandboxed)", "steps", "shell", " ms", _SHELL, "auto"),
    Measure("Search step", "steps", "search", " ms", _SEARCH),
    Measure("Warm prompt to request", "startup", "warm_prompt", " ms", at_least(8, "×", 14)),
    Measure("Spawn to first request", "startup", "first_request", " ms", at_least(2, "×", 3)),
    Measure("Memory after six turns", "startup", "memory", " MiB", _MEMORY),
    Measure("Memory after the tool steps", "steps", "memory", " MiB", _MEMORY),
    Measure("Fixed prompt, no skills", "prompt", "tokens_0", " tokens", at_least(4, "×", 6)),
    Measure("Fixed prompt, 500 skills", "prompt", "tokens_500", " tokens", at_least(6, "×", 8)),
    Measure("Session search p95, common words", "search", "common_p95", " ms", _QUERY),
    Measure("Session search p95, prefixes", "search", "prefix_p95", " ms", _QUERY),
    Measure("Session search p95, Chinese", "search", "chinese_p95", " ms", _QUERY),
    Measure("Session search p95, rare words", "search", "rare_p95", " ms", at_least(2, "×")),
    Measure("Session search p95, several words", "search", "several_words_p95", " ms", at_least(2, "×")),
    Measure("Appending a message", "search", "append", " ms", at_least(4, "×")),
    Measure("Store size per byte of text", "search", "bytes_per_byte", " bytes", at_most(2.5, " bytes")),
]


class Comparison(NamedTuple):
    label: str
    ours: str
    theirs: str
    ratio: float | None
    target: Target
    verdict: str


def comparisons(figures):
    for label, section, key, unit, target, side in _MEASURES:
        if section in figures:
            ours, theirs = figures[section][side][key], figures[section].get("hermes", {}).get(key)
            ratio = theirs and theirs / ours
            verdict = target.verdict(ratio if target.unit == "×" else ours)
            yield Comparison(label, number(ours, unit), number(theirs, unit), ratio, target, verdict)


def side_by_side(figures):
    rows = [
        [row.label, row.ours, row.theirs, number(row.ratio, "×"), row.target, row.verdict]
        for row in comparisons(figures)
    ]
    return table(["Measure", "Nightdesk", "Hermes", "Hermes ÷ Nightdesk", "Target", "Result"], rows)


def floors(figures):
    rows = []
    if steps := figures.get("steps"):
        for kind, bare, modes in (("search", "ripgrep", ["ask"]), ("shell", "`bash -c`", ["ask", "auto"])):
            rows.append(plain(f"{bare} alone", number(steps["floor"][kind], " ms")))
            for mode in modes:
                added = steps["auto" if mode == "auto" else "nightdesk"][kind] - steps["floor"][kind]
                reached = "goal met" if added <= 5 else "**goal missed**"
                rows.append(
                    [f"What a {kind} step adds, mode {mode}", number(added, " ms"), "goal 5 ms", reached]
                )
    if prompt := figures.get("prompt"):
        empty, full = prompt["nightdesk"]["tokens_0"], prompt["nightdesk"]["tokens_500"]
        rows.append(judged("Fixed prompt, no skills", empty, at_most(3_000, " tokens")))
        rows.append(judged("What 500 skills add to it", full - empty, at_most(1_000, " tokens")))
    return targets(rows)


def providers(figures):
    rows = []
    for name, row in figures.get("providers", {}).items():
        for label, ours, bare, unit, target in (
            ("spawn to first request", row["first_request"], row["bare_imports"], " ms", at_most(20, "%")),
            ("memory after six turns", row["memory"], row["bare_memory"], " MiB", at_most(20, " MiB")),
        ):
            added = 100 * (ours / bare - 1) if target.unit == "%" else ours - bare
            rows.append(
                [f"`{name}`: {label}", number(ours, unit), number(bare, unit), *judged("", added, target)[1:]]
            )
    return table(["Provider", "Nightdesk", "Bare imports", "Added", "Target", "Result"], rows)
