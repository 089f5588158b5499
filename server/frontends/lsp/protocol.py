"""The requests that we send to clients which announce `experimental.nightdesk`."""

from typing import Literal

from ...core.messages import Image, ToolCall, ToolSpec
from ...core.ports import Approval, Decision, Diagnostic, SymbolAnswer, SymbolQuery
from ...core.shape import Shape

OPEN = "nightdesk.skills.open"
EVENT = "nightdesk/event"
APPROVE = "nightdesk/approve"
EDIT = "nightdesk/edit"
SAVE = "nightdesk/save"
DIAGNOSTICS = "nightdesk/diagnostics"
# These two go only to a client that also announces `experimental.nightdeskLanguageServers`.
SYMBOL = "nightdesk/symbol"
ERRORS = "nightdesk/errors"
# These two are sent only if the model's name starts with `editor:`.
MODEL = "nightdesk/model"
CHAT = "nightdesk/chat"


class EditParams(Shape):
    """If the document's text is exactly `before`, replace a run of whole lines, as one undo step."""

    uri: str
    before: str
    start_line: int
    """From 0."""
    end_line: int
    """Exclusive. It may be the number of lines, which means the end of the text."""
    new_text: str
    save: bool


class EditResult(Shape):
    applied: bool


class SaveParams(Shape):
    uris: list[str]


class SaveResult(Shape):
    saved: bool


class DiagnosticsParams(Shape):
    uri: str
    settle: bool
    """The document was just edited: give the other servers a moment, a second at most, to report."""


class ErrorsParams(Shape):
    edited: list[str]
    """Paths, open or not. Have the servers look at these files, and at the files that refer to them."""
    settle: bool
    """They were just changed: give the servers a second at most to report. Otherwise they are about to be."""


class ModelParams(Shape):
    model: str


class ModelFacts(Shape):
    window: int
    """Tokens."""


class ChatMessage(Shape):
    role: Literal["user", "assistant", "tool"]
    text: str
    images: list[Image]
    calls: list[ToolCall]
    call_id: str


class ChatParams(Shape):
    model: str
    system: str
    tools: list[ToolSpec]
    messages: list[ChatMessage]
    partial_result_token: str
    """Send each piece of the reply's text as the value of a `$/progress` with this token."""


class ChatResult(Shape):
    calls: tuple[ToolCall, ...] = ()


REQUESTS: dict[str, tuple[object, object]] = {
    APPROVE: (Approval, Decision),
    EDIT: (EditParams, EditResult),
    SAVE: (SaveParams, SaveResult),
    DIAGNOSTICS: (DiagnosticsParams, list[Diagnostic]),
    SYMBOL: (SymbolQuery, SymbolAnswer),
    ERRORS: (ErrorsParams, list[Diagnostic]),
    MODEL: (ModelParams, ModelFacts),
    CHAT: (ChatParams, ChatResult),
}
