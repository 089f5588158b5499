"""Changes a request that a server has refused, so that no session is stuck for good."""

import re
from collections.abc import Sequence

from ..core.errors import ModelError
from ..core.messages import Message
from ..core.settings import Effort
from .failures import AttemptError
from .history import last_step
from .quirks import quirks_shown_by
from .wire import Wire

IMAGES_LEFT_OUT = (
    "{model} does not take an image of this conversation, so requests to it leave the image out."
)

_ABOUT_EFFORT = re.compile(
    r"effort|thinking\.type\.disabled|does not support thinking|invalid reasoning value"
    r"|Supported values are: '(none|minimal|low)'"
)
_NEAREST_EFFORT: dict[Effort, Effort] = {"none": "low", "max": "xhigh", "xhigh": "high"}
_ABOUT_IMAGES = re.compile(r"image|\bvision|multi-?modal|content.{0,20}must be a string", re.IGNORECASE)
_ABOUT_BLOCKS = re.compile(
    r"thinking\W+block|signature|encrypted|different conversation|reasoning[_ ](item|content|details)"
    r"|(type|property) 'reasoning'|item with id|messages\.\d+\.|input\[\d+\]",
    re.IGNORECASE,
)
_FILTERED = re.compile(r"content_filter|content management policy|Content Exists Risk|data_inspection_failed")


def concede(wire: Wire, error: AttemptError, messages: Sequence[Message]) -> str | None:
    """Give up the least that the error asks for.

    Returns what to tell the user, which is empty if they lose nothing. None if there is nothing to give up.
    """
    model, newest = wire.choice.model, last_step(messages)
    if quirks := quirks_shown_by(error.detail) - wire.quirks:
        wire.quirks |= quirks
        return ""
    if wire.effort and _ABOUT_EFFORT.search(error.body):
        refused, wire.effort = wire.effort, _NEAREST_EFFORT.get(wire.effort)
        return f"{model} does not take the effort {refused}. Trying {wire.effort or 'its default'}."
    if wire.drop_option_named_in(error.body):
        return ""
    if _ABOUT_IMAGES.search(error.body) and (
        wire.leave_out("images", newest) or wire.leave_out("images", messages)
    ):
        return IMAGES_LEFT_OUT.format(model=model)
    if _FILTERED.search(error.body):
        # After a restart, a result that was left out is sent again, and is no longer the newest.
        for results, which in ((newest, "the last"), (messages, "earlier")):
            if wire.leave_out("result", results):
                return f"The content filter of {model} refused the request. Leaving out {which} tool results."
        wire.put_back("result", messages)
        raise ModelError(
            f"{error.cause(wire.choice)} Its content filter refuses a message, not a tool result. "
            "Rewind to before that message, or switch models."
        )
    if _ABOUT_BLOCKS.search(error.detail) and wire.leave_out("native", messages):
        return f"{model} no longer takes its earlier reasoning, so requests leave that out."
    return None
