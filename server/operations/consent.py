"""Asking the user before an operation acts."""

from ..app.app import App
from ..core.errors import RejectedError
from ..core.ports import Approval, Decision


async def agrees(app: App, title: str, detail: str) -> bool:
    return (await _ask(app, title, "", detail)).allowed


async def require_yes(app: App, title: str, *, subject: str = "", detail: str = "", otherwise: str) -> None:
    """After a no, raises `otherwise` with the reason given."""
    answer = await _ask(app, title, subject, detail)
    if not answer.allowed:
        raise RejectedError(f"{otherwise} {answer.reason}".strip())


async def _ask(app: App, title: str, subject: str, detail: str) -> Decision:
    return await app.frontend.approve(Approval(kind="confirm", title=title, subject=subject, detail=detail))
