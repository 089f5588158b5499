"""The table of every feature, and the targets that rest on it."""

from .cells import at_least, at_most, judged, number, plain, table, targets

_COLUMNS = [(size, interface) for size in ("small", "large") for interface in ("lsp", "cli")]
_LARGE_LIMITS = {
    "`workspace/symbol` p95, new transcripts": 50,
    "`workspace/symbol` p95, repeated": 50,
    "Hover on a symbol that a skill names": 10,
    "From a save to a skill's stale warning": 100,
    "Neovim: loading the plugin": 2,
}
_COMMAND_MS, _CHAT_MS, _SERVER_MIB, _DELETE_MS = 250, 300, 100, 1_000
_CHECKPOINT_MS = {"300": 24, "3100": 24, "30000": 200}
_HEADLINE = (
    "Prompt to request, in a new session",
    "Search step",
    "Neovim: warm prompt to request",
    "Neovim: read step",
    "VS Code: warm prompt to request",
    "VS Code: edit step, open file",
)


def headline(figures):
    rows = [
        [label, *(number(_row(figures, size, label).get("lsp")) for size in ("small", "large"))]
        for label in _HEADLINE
    ]
    return table(["Milliseconds", "Small", "Large"], rows)


def waits(figures):
    rows = []
    for files, times in figures.get("checkpoints", {}).items():
        label = f"A command with its checkpoint, {int(files):,} files"
        rows.append(judged(label, times["later"], at_most(_CHECKPOINT_MS[files], " ms")))
        rows.append(plain("The workspace's first, which copies it", number(times["first"] / 1000, " s")))
    if chat := figures.get("chat"):
        rows.append(judged("`nightdesk chat` shows its prompt", chat["prompt"], at_most(_CHAT_MS, " ms")))
        rows.append(plain("The chat is ready", number(chat["ready"], " ms")))
    for size in ("small", "large"):
        if memory := figures.get(size, {}).get("indexed_memory"):
            label = f"The server after a briefing, {size} workspace"
            rows.append(judged(label, memory, at_most(_SERVER_MIB, " MiB")))
    if deleted := _row(figures, "large", "`sessions delete`").get("cli"):
        rows.append(judged("`sessions delete`, large workspace", deleted, at_most(_DELETE_MS, " ms")))
    return targets(rows)


def _row(figures, size, label):
    return figures.get(size, {}).get("rows", {}).get(label, {})


def sizes(figures):
    rows = [
        [name, *map(number, figures[name]["size"].values())] for name in ("small", "large") if name in figures
    ]
    return table(["Workspace", "Files", "Skills", "Commits", "Messages", "Steps in the long session"], rows)


def times(figures):
    measured = {size: figures[size]["rows"] for size in ("small", "large") if size in figures}
    rows = [
        [label, *(number(measured.get(size, {}).get(label, {}).get(way)) for size, way in _COLUMNS)]
        for label in dict.fromkeys(label for rows in measured.values() for label in rows)
        if label not in (*_HEADLINE, "`sessions delete`")
    ]
    return table(
        ["Milliseconds", "Small, LSP", "Small, command line", "Large, LSP", "Large, command line"], rows
    )


def feature_targets(figures):
    rows = []
    if small := figures.get("small"):
        commands = {label: small["rows"][label]["cli"] for label in small["without_model"]}
        slowest = max(commands, key=commands.get)
        label = f"Small: the slowest of {len(commands)} look-up commands, {slowest}"
        rows.append(judged(label, commands[slowest], at_most(_COMMAND_MS, " ms")))
        importing = sum(command["sdk"] for command in small["without_model"].values())
        rows.append(judged("Small: those of them that import an SDK", importing, at_most(0, "")))
    if large := figures.get("large"):
        rows += [
            judged(f"Large: {label}", large["rows"][label]["lsp"], at_most(limit, " ms"))
            for label, limit in _LARGE_LIMITS.items()
            if label in large["rows"]
        ]
        if planted := large.get("planted"):
            label = "Large: queries that find their old, planted session first"
            rows.append(judged(label, planted["first"], at_least(planted["queries"], "")))
    for size in ("small", "large"):
        if size in figures:
            memory = number(figures[size]["memory"], " MiB")
            rows.append(plain(f"{size.capitalize()}: the server's memory after all of the above", memory))
            rows += [
                [f"{size.capitalize()}: {name}", "", "", "**failed**"] for name in figures[size]["failures"]
            ]
    return targets(rows)
