"""A long session, and looking up past ones."""

import json
import threading
from itertools import cycle

from ..harness import workspaces
from ..harness.agent import require
from ..harness.messages import PLANTED, QUERIES
from ..harness.timing import milliseconds, p95
from .turns import run_to_request_ms

_QUERIES = [query for each in QUERIES.values() for query in each if len(query.encode()) >= 3]
"""`workspace/symbol` does not search for shorter ones."""


def long_session(tour):
    """The session is imported, and then used like any other. Operations that use it up are timed once."""
    editor, count = tour.editor, 2 * tour.repeats

    def record(label, interface, name, *words, **arguments):
        tour.record(f"Long session: {label}", interface, [tour.through(interface, name, words, **arguments)])

    for interface in ("lsp", "cli"):
        session, file = f"long-{interface}", tour.home / "long.jsonl"
        file.write_text(json.dumps({"id": session, "messages": _long_conversation(tour)}))
        record("import", interface, "sessions.import", str(file), path=str(file))
        if interface == "lsp":
            editor.session = session
            tour.record("Long session: resume, to first request", "lsp", [editor.prompt_ms()])
            tour.record("Long session: warm prompt", "lsp", [editor.prompt_ms() for _ in range(tour.repeats)])
            tour.record("Long session: read step", "lsp", editor.steps_ms(workspaces.reads(tour.root, count)))
            tour.record("Long session: edit step", "lsp", editor.steps_ms(workspaces.edits(tour.root, count)))
            editor.session = None
        else:
            resumed = run_to_request_ms(tour, "--session", session)
            tour.record("Long session: resume, to first request", "cli", [resumed])
        sent = len(tour.model.requests[-1].results)
        require(sent >= tour.size.steps, f"Only {sent} steps of the long session were sent.")
        record("show", interface, "sessions.show", session, sessionId=session)
        record("compact", interface, "compact", session, sessionId=session)
        record("delete", interface, "sessions.delete", session, "--yes", sessionId=session)


def sessions(tour):
    tour.look_up("sessions.list", "--limit", "50", limit=50)
    tour.look_up("sessions.search", "connection timeout", query="connection timeout")
    tour.look_up("sessions.show", "s1", sessionId="s1")
    tour.look_up("usage")
    doomed = [f"s{len(PLANTED) + number}" for number in range(min(3, tour.repeats))]
    times = [tour.through("cli", "sessions.delete", [session, "--yes"]) for session in doomed]
    tour.record("`sessions delete`", "cli", times)


def symbols(tour):
    def find(query):
        return tour.editor.call("workspace/symbol", query=query)

    for label, rounds in (("new transcripts", 1), ("repeated", tour.repeats)):
        times = [milliseconds(find, query) for query in _QUERIES * rounds]
        tour.record(f"`workspace/symbol` p95, {label}", "lsp", [p95(times)])
    firsts = [
        any(f"/s{session}-" in symbol["location"]["uri"] for symbol in find(query)[:1])
        for session, queries in enumerate(PLANTED.values())
        for query in queries
    ]
    tour.facts["planted"] = {"queries": len(firsts), "first": sum(firsts)}


def stream_during_search(tour):
    editor, ended = tour.editor, threading.Event()

    def delays():
        """From the model's writing a reply to the editor's having the first of its text."""
        editor.session = None
        requests = editor.turn(workspaces.reads(tour.root, 20 * tour.repeats), text="Reading on.")
        arrivals = [at for at, event in editor.events if event["type"] == "text"]
        return [(next(at for at in arrivals if at > r.answered) - r.answered) * 1000 for r in requests]

    def search():
        for query in cycle(_QUERIES):
            editor.call("workspace/symbol", query=query)
            if ended.is_set():
                return

    tour.record("Streamed text reaches the editor, p95", "lsp", [p95(delays())])
    (searching := threading.Thread(target=search)).start()
    try:
        times = delays()
        require(searching.is_alive(), "The searches failed.")
    finally:
        ended.set()
        searching.join()
    tour.record("The same during constant searches, p95", "lsp", [p95(times)])
    tour.record("The same during constant searches, worst", "lsp", [max(times)])


def _long_conversation(tour):
    messages = []
    for step, (name, arguments) in enumerate(workspaces.reads(tour.root, tour.size.steps)):
        if step % 20 == 0:
            messages.append({"role": "user", "content": f"Go through the modules from number {step} on."})
        function = {"name": name, "arguments": json.dumps(arguments)}
        call = {"id": f"call_{step}", "type": "function", "function": function}
        messages.append({"role": "assistant", "content": "Next module.", "tool_calls": [call]})
        messages.append({"role": "tool", "tool_call_id": call["id"], "content": workspaces.module(step, 25)})
    return [*messages, {"role": "assistant", "content": "I have read them all."}]
