import pytest

from server.app.app import App
from server.app.shapes import AskParams
from server.core.events import Notice
from server.core.ports import Decision, Frontend
from server.core.settings import load_settings
from tools.scripted.model import Say, ScriptedModel


class Desk(Frontend):
    """An app in this process, with a scripted model and a user who says yes."""

    def __init__(self, places, model):
        self.model, self.notices, self.questions = model, [], []
        self.decide = lambda question: "once"
        self.app = App(places, load_settings(), self)

    def configure(self, **settings):
        self.app.settings = load_settings({"review_interval": 0} | settings)

    def emit(self, event):
        if isinstance(event, Notice):
            self.notices.append(event.message)

    async def approve(self, request):
        self.questions.append(request)
        return Decision(decision=self.decide(request))

    async def ask(self, prompt="Do the task.", session_id=None):
        self.answer = await self.app.runtime.turns.ask(AskParams(prompt=prompt, session_id=session_id))
        assert self.answer.stop == "done", self.answer.text
        return self.model.requests[-1]

    async def call(self, *calls):
        """The results of a turn in which the model makes these calls."""
        self.model.script = [Say(calls=list(calls))]
        return (await self.ask()).results

    async def proof(self):
        return [
            text
            for message in await self.app.log.history(self.answer.session_id)
            for text in message.evidence
        ]


@pytest.fixture
async def desk(places, home, monkeypatch):
    with ScriptedModel() as model:
        for name, value in model.env().items():
            monkeypatch.setenv(name, value)
        desk = Desk(places, model)
        yield desk
        await desk.app.close()
