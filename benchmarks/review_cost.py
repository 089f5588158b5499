"""What review adds to the tokens of recorded runs, replayed through the real app."""

import asyncio
import os
from collections import Counter, defaultdict, deque
from dataclasses import replace
from unittest.mock import patch

from server.app.app import App
from server.app.shapes import AskParams
from server.context.chat_form import from_chat
from server.core.events import SkillCommitted, Spent
from server.core.places import Places
from server.core.ports import Frontend
from server.core.settings import load_settings
from tools.scripted.model import Say, ScriptedModel
from tools.scripted.scripts import is_review

from .harness.agent import WINDOW, require
from .harness.recorded import recorded_runs
from .harness.workspaces import PREFERENCE, skill, write_store

CALLS_PER_TURN = 20


def measure(options):
    runs = [from_chat(run["messages"])[1] for run in recorded_runs(options.data)[: options.size(None, 1)]]
    figures = {"runs": len(runs)}
    for reviewer, last_word in (("done_with_write", "DONE"), ("done_after_write", "")):
        tally = Tally()
        for run in runs:
            with options.scratch() as scratch:
                (root := scratch / "workspace").mkdir()
                write_store(root, 1, 1)
                with patch.dict(os.environ, HOME=str(scratch), NIGHTDESK_HOME=str(scratch / "home")):
                    asyncio.run(_replay(Places(root), run, last_word, tally))
        requests = tally.spent["review"]["requests"]
        expected = tally.commits * (2 if last_word else 3)
        require(0 < requests == expected, f"{requests} review requests made {tally.commits} commits.")
        figures[reviewer] = {"reviews": tally.commits} | tally.spent
    return figures


class Tally(Frontend):
    def __init__(self):
        self.spent, self.commits = defaultdict(Counter), 0

    def emit(self, event):
        self.commits += isinstance(event, SkillCommitted)
        if isinstance(event, Spent):
            self.spent[event.role].update(
                requests=1,
                fresh=event.usage.input_tokens + event.usage.cache_write_tokens,
                cached=event.usage.cache_read_tokens,
                output=event.usage.output_tokens,
            )


async def _replay(places, run, last_word, tally):
    replies = [message for message in run if message.calls]
    outputs = deque(message.text for message in run if message.role == "tool")
    queues = {False: deque(), True: deque()}

    async def recorded_output(arguments, call):
        return outputs.popleft() if outputs else "The task was submitted."

    with ScriptedModel(lambda seen: queues[is_review(seen)].popleft()) as model:
        app = App(places, load_settings(model.settings("anthropic") | {"context_window": WINDOW}), tally)
        tools = app.runtime.roles.built_in
        tools[:] = [replace(tool, run=recorded_output) if tool.name == "shell" else tool for tool in tools]
        prompt, session = (
            f"{next(m.content for m in run if m.role == 'user')}\n\n{PREFERENCE} Use python -m pytest.",
            None,
        )
        try:
            for start in range(0, len(replies), CALLS_PER_TURN):
                queues[False].extend(
                    Say(reply.text, [("shell", call.arguments) for call in reply.calls])
                    for reply in replies[start : start + CALLS_PER_TURN]
                )
                queues[False].append(Say("That is how far I have come."))
                queues[True] = deque(_review(start, last_word))
                answer = await app.runtime.turns.ask(AskParams(prompt=prompt, session_id=session))
                require(answer.stop == "done", answer.text)
                await app.runtime.reviews.tasks.finish()
                prompt, session = "Please go on.", answer.session_id
        finally:
            await app.close()


def _review(number, last_word):
    name, _ = skill(0)
    lesson = (
        f"Before change {number}, run the one test that fails, with `python -m pytest -x PATH::NAME`. "
        "Run the whole suite only once that passes, since it takes minutes and hides the first error."
    )
    change = {
        "action": "patch",
        "name": name,
        "old": "Revision 0.",
        "new": f"{lesson}\nRevision 0.",
        "reason": "The user wants the narrowest test run first, and it found the fault sooner.",
        "evidence": PREFERENCE,
    }
    return [
        Say(calls=[("skill_view", {"name": name})]),
        Say(last_word, [("skill_manage", change)]),
        Say("DONE"),
    ]
