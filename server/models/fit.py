"""Keeps requests within a local server's window. Ollama and LM Studio cut a longer one and say nothing."""

from ..core.errors import ContextOverflowError, ModelError
from ..core.messages import Usage
from ..core.ports import Request
from ..core.tokens import estimate_messages, estimate_prompt
from .history import last_step
from .local import LoadedModel

_LEAST_ROOM = 2_000
"""Tokens beside the instructions and tools: a request, one file of 100 lines, and a reply."""
_ROOM_FOR_REPLY = 128
_COMFORTABLE_WINDOW = 16_000


def check_request(request: Request, loaded: LoadedModel) -> None:
    """Raise if the window is too small to work in, or if the server would cut this request."""
    if not loaded.window:
        return
    if (
        request.tools
        and (prompt := estimate_prompt(request.system, request.tools)) + _LEAST_ROOM > loaded.window
    ):
        cause = f"That is too small to work in: the instructions and tools alone take about {prompt:,}."
        raise ModelError(_explain(loaded, cause))
    if loaded.engine.cuts_silently and (tokens := _size(request)) + _ROOM_FOR_REPLY > loaded.window:
        raise ContextOverflowError(_explain(loaded, f"It would cut this request of about {tokens:,}."))


def check_reply(request: Request, usage: Usage, loaded: LoadedModel) -> None:
    """Raise if the server's count shows that it cut the request, which an estimate cannot rule out."""
    counted = usage.tokens - usage.output_tokens
    if counted and loaded.window and loaded.engine.cuts_silently:
        size = _size(request)
        # A reply that runs past the window pushes the start of the request out of it.
        if usage.tokens > loaded.window or (size > loaded.window / 2 and counted < size / 2):
            raise ContextOverflowError(_explain(loaded, "It cut this request, so its reply was not used."))


def small_window_notice(loaded: LoadedModel) -> str:
    if loaded.window and loaded.window < _COMFORTABLE_WINDOW:
        return _explain(loaded, "The conversation will be compacted often.")
    return ""


def _size(request: Request) -> int:
    """The server's last count where there is one, and an estimate of the rest."""
    step = last_step(request.messages)
    # That count includes reasoning, which chat templates leave out of later requests.
    if step[0].context_tokens and not step[0].native:
        return step[0].context_tokens + estimate_messages(step[1:])
    return estimate_prompt(request.system, request.tools) + estimate_messages(request.messages)


def _explain(loaded: LoadedModel, consequence: str) -> str:
    window = f"{loaded.engine.name} runs this model with a window of {loaded.window:,} tokens."
    return f"{window} {consequence} {loaded.engine.how_to_widen}"
