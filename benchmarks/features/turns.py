"""Prompts, tool steps, undo and completion."""

import time
from concurrent.futures import ThreadPoolExecutor

from tools.scripted.model import Say

from ..harness import workspaces
from ..harness.agent import require
from ..harness.nightdesk import wait_for_index


def starting(tour):
    tour.record("First prompt ever, which scans the skills", "lsp", [tour.editor.prompt_ms()])
    label, times = "Spawn to first request", []
    for _ in range(min(3, tour.repeats)):
        with tour.start() as editor:
            times.append(editor.first_request_ms())
    tour.record(label, "lsp", times)
    tour.facts["indexed_memory"] = tour.resting_memory_mib()
    tour.record(label, "cli", [run_to_request_ms(tour) for _ in times])
    tour.record("Warm prompt to request", "lsp", [_rested_prompt_ms(tour) for _ in range(tour.repeats)])
    label, times = "Prompt to request, in a new session", []
    for _ in range(tour.repeats):
        tour.editor.session = None
        times.append(_rested_prompt_ms(tour))
    tour.record(label, "lsp", times)


def steps(tour):
    root, count = tour.root, 2 * tour.repeats
    symbols = [("outline", {"symbol": f"shift_{number}_3"}) for number in range(tour.repeats)]
    for label, workload in {
        "Read step": workspaces.reads(root, count),
        "Edit step": workspaces.edits(root, count),
        "Search step": workspaces.searches(root, tour.repeats),
        "Search step that scans every file": [
            ("search", {"pattern": f"{n}_24\\(x"}) for n in range(tour.repeats)
        ],
        "Shell step": workspaces.commands(count),
        "Outline step, a file": [("outline", arguments) for _, arguments in workspaces.reads(root, count)],
        "Outline step, a symbol": symbols,
    }.items():
        tour.record(label, "lsp", tour.editor.steps_ms(workload))
        workspaces.restore(root)
        tour.model.play(Say(calls=[step]) for step in workload)
        tour.run("run", "Do the task.", "--yes")
        require(len(tour.model.requests) == len(workload) + 1, f"{label}: the turn ended early.")
        tour.record(label, "cli", tour.model.gaps_ms())
        wait_for_index(tour.home)


def editing(tour):
    editor = tour.editor
    for interface, start in (("lsp", 100), ("cli", 150)):
        times = []
        for number in range(tour.repeats):
            editor.turn(workspaces.reads(tour.root, 5, start + 5 * number))
            editor.turn(workspaces.edits(tour.root, 5, start + 5 * number))
            times.append(tour.through(interface, "undo", [editor.session], sessionId=editor.session))
            text = (tour.root / f"practice/unit{start + 5 * number}.py").read_text()
            require("REVISION = 0" in text, "The edits were not undone.")
        tour.record("`undo` of five edits", interface, times)
    (tour.root / (path := "practice/long.py")).write_text(workspaces.module(0, 50_000))
    reads = [("read_file", {"path": path, "offset": 199_999 - n, "limit": 50}) for n in range(tour.repeats)]
    tour.record("Read step, end of 200,000 lines", "lsp", editor.steps_ms(reads))
    changes = [{"old": f"REVISION = {n}", "new": f"REVISION = {n + 1}"} for n in range(tour.repeats)]
    edits = [("edit_file", {"path": path} | change) for change in changes]
    tour.record("Edit step, 200,000 lines", "lsp", editor.steps_ms(edits))


def commands(tour):
    editor, one = tour.editor, workspaces.commands(1)
    tour.record("A turn's first shell step", "lsp", [editor.steps_ms(one)[0] for _ in range(tour.repeats)])
    flood = [("shell", {"command": "yes | head -c 50000000"})]
    tour.record("Shell step, 50 MB of output", "lsp", editor.steps_ms(flood))
    started = tour.root / "practice/started"
    tour.model.play([Say(calls=[("shell", {"command": "touch practice/started; sleep 30"})])])
    with ThreadPoolExecutor() as pool:
        asking = pool.submit(editor.command, "ask", prompt="Wait.", sessionId=editor.session)
        while not (started.exists() or asking.done()):
            time.sleep(0.01)
        tour.record("Cancel a running command", "lsp", [tour.through("lsp", "cancel", [])])
        require(asking.result()["stop"] == "cancelled", asking.result())


def completion(tour):
    for label, word in (("Complete `@file`", "@unit12"), ("Complete `/skill`", "/mend-re")):
        require(tour.editor.command("complete", word=word), f"{word} has no completion.")
        tour.record(
            label, "lsp", [tour.through("lsp", "complete", [], word=word) for _ in range(tour.repeats)]
        )


def run_to_request_ms(tour, *words):
    tour.model.play([])
    spawned = time.perf_counter()
    tour.run("run", "Find out why the retry test times out.", *words)
    wait_for_index(tour.home)
    return (tour.model.requests[0].received - spawned) * 1000


def _rested_prompt_ms(tour):
    time.sleep(0.2)
    return tour.editor.prompt_ms()
