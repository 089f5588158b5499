"""A workspace in which a scripted agent edits, runs commands, learns and shares, and what it has promised."""

import json
import re
from itertools import count

from tests.support.learning import write_skill
from tools.drivers.commands import git
from tools.scripted.model import Say
from tools.scripted.scripts import call, is_review

FILLER = "".join(f"line {number} of a file that takes a while to write\n" for number in range(4_000))
RULE = "Always rebuild the tables before a release."
KINDS = ("turn", "review", "compaction", "commit", "sync")
_ENDING = "That is the whole lesson.\n"


def obey(seen):
    """A script that makes the calls which `orders` put into the prompt."""
    if is_review(seen) or seen.messages[-1].role == "tool" or not seen.last_user.startswith("[["):
        return Say("Done.")
    return Say(calls=json.loads(seen.last_user.partition("\n")[0]))


def orders(*calls):
    return f"{json.dumps(calls)}\n{RULE}"


def lesson(name):
    return {
        "action": "create",
        "name": name,
        "description": f"Rebuild the tables of {name}. Use before a release.",
        "content": f"Run `make {name}` before a release.\n{_ENDING}",
        "reason": "The user asked for it.",
        "evidence": RULE,
    }


class TurnFailedError(Exception):
    pass


class Work:
    """Each kind of work is a coroutine that prepares it, and gives the command that does it."""

    def __init__(self, root, model):
        self.root, self.store, self.model = root, root / ".nightdesk", model
        self.session = None
        self.results = {}
        """By session, the calls whose results reached the model."""
        self.commits, self.skills, self.written = set(), set(), set()
        self.version = self._next_version = 0
        self._numbers, self._agent, self._reviewer = count(1), [], []
        model.script = self._reply
        (root / "ledger.txt").write_text(f"version 0.\n{FILLER}")
        git(root.parent, "clone", "-q", "--bare", root.name, "origin.git")
        git(root, "remote", "add", "origin", "../origin.git")
        self._teammate = root.parent / "teammate"

    async def turn(self, editor):
        number = next(self._numbers)
        self._agent = [
            call("read_file", path="ledger.txt", limit=1),
            call("edit_file", path="ledger.txt", old=f"version {self.version}.", new=f"version {number}."),
            call("shell", command="setsid sleep 600 & sleep 600", background=True),
            call("write_file", path=f"made/{number}.txt", content=FILLER[:20_000]),
            call("shell", command=f"(sleep 600 >/dev/null 2>&1 &); python3 -c 'print({number})'"),
        ]
        self._next_version = number
        return self._ask(editor, f"Move the ledger on to {number}.")

    async def commit(self, editor):
        name = f"taught-{next(self._numbers)}"
        notes = {"action": "write_file", "file": "references/notes.md"}
        self._agent = [call("skill_manage", **lesson(name)), call("skill_manage", **lesson(name) | notes)]
        return self._ask(editor, f"{RULE} Run make {name}.")

    async def review(self, editor):
        name = f"noticed-{next(self._numbers)}"
        await self.say(editor, f"{RULE} Run make {name}.")
        self._reviewer = [call("skill_manage", **lesson(name)), Say("DONE")]
        return editor.command("review", sessionId=self.session)

    async def compaction(self, editor):
        self._agent = [
            call("read_file", path="ledger.txt", offset=next(self._numbers), limit=90) for _ in "abcde"
        ]
        await self._ask(editor, "Look through the ledger.")
        return editor.command("compact", sessionId=self.session)

    async def sync(self, editor):
        if not self._teammate.exists():
            await editor.command("skills.sync")
            git(self.root.parent, "clone", "-q", "-b", "nightdesk", "origin.git", "teammate")
        ours, theirs = (f"{who}-{next(self._numbers)}" for who in ("ours", "theirs"))
        git(self._teammate, "pull", "-q", "--ff-only")
        write_skill(self._teammate / "skills", theirs, f"Run `make {theirs}`.\n{_ENDING}")
        git(self._teammate, "add", ".")
        git(self._teammate, "commit", "-qm", "A teammate's skill")
        git(self._teammate, "push", "-q")
        await self.teach(editor, ours)
        return editor.command("skills.sync")

    async def teach(self, editor, name=None):
        name = name or f"taught-{next(self._numbers)}"
        self._agent = [call("skill_manage", **lesson(name))]
        await self._ask(editor, f"{RULE} Run make {name}.")

    async def say(self, editor, prompt):
        self._agent = []
        await self._ask(editor, prompt)

    def take_note(self, editor):
        """Of what the editor was told has happened, which must stay true. Gives the failures."""
        failures = [event["message"] for event in editor.of("error")]
        titles = {event["callId"]: event for event in editor.of("toolStart")}
        for event in editor.of("toolEnd"):
            start = titles[event["callId"]]
            if event["outcome"] != "ok":
                failures.append(event["result"])
            elif start["name"] == "write_file":
                self.written.add(start["title"])
            elif start["name"] == "edit_file":
                self.version = self._next_version
        for event in editor.of("skillCommitted"):
            self.commits.add(event["commit"])
            self.skills.add(event["name"])
        editor.events.clear()
        return failures

    def assert_files_are_whole(self):
        first, _, rest = (self.root / "ledger.txt").read_text().partition("\n")
        found = int(re.fullmatch(r"version (\d+)\.", first)[1])
        assert rest == FILLER and found in (self.version, self._next_version)
        self.version = found
        made = {f"made/{path.name}": path.read_text() for path in self.root.glob("made/[0-9]*")}
        assert self.written <= set(made) and set(made.values()) <= {FILLER[:20_000]}
        skills = {path.parent.name: path.read_text() for path in self.store.glob("skills/*/SKILL.md")}
        assert self.skills <= set(skills) and all(text.endswith(_ENDING) for text in skills.values())
        assert self.commits <= set(git(self.store, "rev-list", "HEAD").split())

    async def assert_steps_are_kept(self, editor, session):
        shown = await editor.command("sessions.show", sessionId=session)
        kept = {message["callId"] for message in shown["messages"] if "interrupted" not in message["text"]}
        assert self.results[session] <= kept

    def shared_skills(self):
        git(self._teammate, "pull", "-q", "--ff-only")
        return {path.name for path in (self._teammate / "skills").iterdir()}

    async def _ask(self, editor, prompt):
        answer = await editor.ask(prompt, sessionId=self.session)
        if answer["stop"] != "done":
            raise TurnFailedError(answer["text"])
        self.session = answer["sessionId"]
        self.results.setdefault(self.session, set())

    def _reply(self, seen):
        self.model.requests.clear()
        if not seen.tools:
            return Say("The ledger was read and moved on.")
        if is_review(seen):
            return (self._reviewer or [Say("DONE")]).pop(0)
        if self.session and (last := seen.messages[-1]).role == "tool":
            self.results[self.session].add(last.ids[0])
        return (self._agent or [Say("Done.")]).pop(0)
