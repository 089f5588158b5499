"""`brief`: what the first request of a task would carry."""

from ..app.app import App
from ..app.editor_context import EditorView
from ..app.healing import heal_stores
from ..core.events import BriefedLines
from ..core.shape import Shape
from ..core.text import encodable
from ..workspace.caller import Unattended

_USUAL_WINDOW = 200_000


class BriefParams(Shape):
    prompt: str


class ShownBriefing(Shape):
    text: str
    files: list[str]
    """Up to 20, best first."""
    excerpts: list[BriefedLines]
    skills: list[str]
    """The one that it holds whole, if any, comes first."""


async def brief(app: App, params: BriefParams) -> ShownBriefing:
    """Waits for the code index, and calls no model."""
    await heal_stores(app.library)
    briefer, window = app.runtime.briefer, app.settings.context_window or _USUAL_WINDOW
    if app.settings.briefing:
        await briefer.index.refresh()
    await app.runtime.secrets.refresh()
    found = await briefer.brief(encodable(params.prompt), EditorView(), Unattended(), window)
    return ShownBriefing(found.text, list(found.files), found.excerpts, [m.skill.name for m in found.matches])
