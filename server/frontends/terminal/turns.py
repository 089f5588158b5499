"""`nightdesk run`, `review` and `compact`."""

import base64
import mimetypes
import sys
from pathlib import Path
from typing import Any, get_args

import click
import msgspec

from ...app.app import App
from ...app.shapes import Answer, AskParams
from ...core.errors import NightdeskError
from ...core.messages import Image
from ...core.settings import ApprovalMode, Effort
from ...operations import turns
from .shared import json_option, perform, print_json, say, yes_option
from .usage import describe

_STATUS = {"done": 0, "error": 1, "budget": 3, "cancelled": 130}

_session_argument = click.argument("session", required=False)


@click.command()
@click.argument("prompt")
@click.option("--session", metavar="ID", help="Continue this session.")
@click.option("--continue", "-c", "resume", is_flag=True, help="Continue this folder's latest session.")
@click.option(
    "--image", "images", multiple=True, type=click.Path(exists=True, dir_okay=False, path_type=Path)
)
@click.option("--model", help="The model for this turn.")
@click.option("--effort", type=click.Choice(get_args(Effort), case_sensitive=False), help="Reasoning effort.")
@click.option("--approval", type=click.Choice(get_args(ApprovalMode), case_sensitive=False))
@yes_option
@json_option
def run(
    prompt: str,
    session: str | None,
    resume: bool,
    images: list[Path],
    yes: bool,
    as_json: bool,
    **choices: Any,
) -> None:
    """Work on PROMPT for one turn. A PROMPT of - is read from stdin."""
    text = sys.stdin.read() if prompt == "-" else prompt
    params = AskParams(prompt=text, session_id=session, images=[_image(path) for path in images], **choices)

    async def ask(app: App, params: AskParams) -> Answer:
        if resume and not session:
            params.session_id = await app.runtime.sessions.latest_here()
        answer = await turns.ask(app, params)
        if as_json:
            print_json(answer)
        elif answer.session_id:
            say(f"Session {answer.session_id} · {describe(answer.usage)}", err=True, dim=True)
            if answer.stop == "done" and app.runtime.options.now(answer.session_id).approval == "plan":
                say(
                    'To carry it out: nightdesk run --continue --approval ask "Go ahead."', err=True, dim=True
                )
        await app.runtime.reviews.tasks.finish()
        return answer

    sys.exit(_STATUS[perform(ask, params, yes=yes, quiet=as_json).stop])


@click.command()
@_session_argument
def review(session: str | None) -> None:
    """Review SESSION, or the latest session, for lessons now."""
    say(perform(turns.review, turns.SessionParams(session)).message)


@click.command()
@_session_argument
@click.option("--focus", default="", help="What the summary should keep.")
def compact(session: str | None, focus: str) -> None:
    """Summarise the middle of SESSION, or of the latest session, to free room."""
    perform(turns.compact, turns.CompactParams(session, focus))


def _image(path: Path) -> Image:
    fields = {
        "mediaType": mimetypes.guess_type(path)[0],
        "data": base64.b64encode(path.read_bytes()).decode(),
    }
    try:
        return msgspec.convert(fields, Image)
    except msgspec.ValidationError:
        raise NightdeskError(f"{path} is not a PNG, JPEG, GIF or WebP image.") from None
