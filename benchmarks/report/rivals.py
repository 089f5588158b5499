"""The tables that set Nightdesk beside Codex CLI, opencode and pi."""

from typing import NamedTuple

from .cells import Target, at_least, number, table

_RIVALS = {"codex": "Codex CLI", "opencode": "opencode", "pi": "pi"}
_AGENTS = {
    "run": "**`nightdesk run`**",
    "editor": "**`nightdesk lsp`**",
    "sandboxed": "`run`, sandboxed",
    "compatible": "`run`, OpenAI-compatible",
    "unbriefed": "`run`, no briefing",
    "baseline": "Earlier Nightdesk",
} | _RIVALS
_COLUMNS = {
    "read": "Read",
    "edit": "Edit",
    "look": "Read-only command",
    "command": "Writing command",
    "start": "Start-up",
    "turn": "Whole turn",
    "memory": "Memory, MiB",
    "prompt": "First request, tokens",
}
_TWICE = at_least(2, "×")
_TARGETS = [
    ("read", _RIVALS, _TWICE),
    ("edit", ["pi"], at_least(1.5, "×")),
    ("look", _RIVALS, _TWICE),
    ("command", ["codex"], _TWICE),
    ("start", ["codex"], at_least(0.65, "×")),
    ("turn", _RIVALS, _TWICE),
    ("memory", _RIVALS, _TWICE),
    ("prompt", _RIVALS, _TWICE),
    *((key, ["baseline"], at_least(0.91, "×")) for key in ("read", "edit", "look", "start")),
]


class Ratio(NamedTuple):
    """The other agent's figure over Nightdesk's, so more is better."""

    label: str
    against: str
    target: Target
    run: float
    editor: float


def ratios(figures):
    found = figures.get("rivals", {})
    for key, others, target in _TARGETS:
        if present := [name for name in others if name in found]:
            best = min(present, key=lambda name: found[name][key])
            run, editor = (found[best][key] / found[side][key] for side in ("run", "editor"))
            yield Ratio(_COLUMNS[key].partition(",")[0], _AGENTS[best], target, run, editor)


def costs(figures):
    found = figures.get("rivals", {})
    rows = [
        [label, *(number(found[name][key]) for key in _COLUMNS)]
        for name, label in _AGENTS.items()
        if name in found
    ]
    return table(["Agent", *_COLUMNS.values()], rows)


def verdicts(figures):
    def cell(ratio, target):
        return f"{ratio:.2f}× {target.verdict(ratio)}"

    rows = [
        [row.label, row.against, row.target, cell(row.run, row.target), cell(row.editor, row.target)]
        for row in ratios(figures)
    ]
    return table(["Measure", "Against", "Target", "`run`", "`lsp`"], rows)


def versions(found):
    return ", ".join(f"{_RIVALS[name]} {version}" for name, version in found.items()) or "none"
