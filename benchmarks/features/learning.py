"""The library, the reviewer's commits, and what ties skills to the code."""

from itertools import count

from tools.drivers.commands import git
from tools.scripted.model import Say

from ..harness import workspaces
from ..harness.agent import require
from ..harness.timing import milliseconds


def library(tour):
    name, _ = workspaces.skill(7)
    tour.look_up("skills.list")
    tour.look_up("skills.find", "the retry test times out", query="the retry test times out")
    tour.look_up("skills.log")
    tour.look_up("skills.diff", name, target=name)


def review(tour):
    """Each review patches another skill, and its commit is then reverted."""
    editor, numbers = tour.editor, iter(range(tour.size.skills))
    for interface in ("lsp", "cli"):
        reviews, reverts = [], []
        for _ in range(min(3, tour.repeats)):
            name, _ = workspaces.skill(number := next(numbers))
            editor.session = None
            tour.model.play([])
            editor.ask(workspaces.PREFERENCE)
            lesson = f"1. Check {', '.join(workspaces.TOPICS[3 * number : 3 * number + 3])}. Read"
            change = {"action": "patch", "name": name, "old": "1. Read", "new": lesson}
            change |= {"reason": "The user asked for it.", "evidence": workspaces.PREFERENCE}
            tour.model.play(
                [Say(calls=[("skill_view", {"name": name})]), Say("DONE", [("skill_manage", change)])]
            )
            reviews.append(tour.through(interface, "review", [editor.session], sessionId=editor.session))
            committed = git(tour.root / ".nightdesk", "show", f"HEAD:skills/{name}/SKILL.md")
            require(lesson in committed, f"The review made no commit: {tour.model.requests[-1].results}")
            reverts.append(tour.through(interface, "skills.revert", [name], target=name))
        tour.record("`review` that views and patches a skill", interface, reviews)
        tour.record("`skills revert`", interface, reverts)


def anchors(tour):
    tour.look_up("skills.check", may_be_empty=True)
    file = tour.root / "practice/unit7.py"
    document = {"uri": file.as_uri(), "languageId": "python", "version": 1, "text": file.read_text()}
    tour.editor.send(method="textDocument/didOpen", params={"textDocument": document})

    def hover():
        place = {"textDocument": {"uri": file.as_uri()}, "position": {"line": 0, "character": 6}}
        require(tour.editor.call("textDocument/hover", **place), "The hover is empty.")

    tour.time("Hover on a symbol that a skill names", "lsp", hover)

    def save(text, stale):
        file.write_text(text)
        changed = {"textDocument": {"uri": file.as_uri(), "version": next(versions)}}
        tour.editor.send(
            method="textDocument/didChange", params=changed | {"contentChanges": [{"text": text}]}
        )
        tour.editor.send(method="textDocument/didSave", params={"textDocument": {"uri": file.as_uri()}})
        while True:
            published = tour.editor.diagnostics.get(timeout=20)
            if f"/{workspaces.skill(7)[0]}/" in published["uri"] and bool(published["diagnostics"]) == stale:
                return

    versions, times = count(2), []
    for _ in range(tour.repeats):
        times.append(milliseconds(save, document["text"].replace("shift_7_0", "moved"), stale=True))
        save(document["text"], stale=False)
    tour.record("From a save to a skill's stale warning", "lsp", times)
    tour.editor.send(method="textDocument/didClose", params={"textDocument": {"uri": file.as_uri()}})
