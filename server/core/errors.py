"""The failures that a person or a model can act on."""

from typing import Any

from msgspec import field

from .shape import Shape


class Remedy(Shape):
    """What an editor can offer as a button, since its user may have no command line."""

    title: str
    command: str
    """An operation, such as `skills.sync`; or the editor's `setUpModel`, `openSettings` or `openReport`."""
    argument: dict[str, Any] = field(default_factory=dict)
    ask_for: str = ""
    """A field of the argument that the user must fill in first."""


class NightdeskError(Exception):
    """A failure that a person or a model can act on. The message is a sentence that names the cause."""

    def __init__(self, message: str = "", *, remedy: Remedy | None = None) -> None:
        super().__init__(message)
        self.remedy = remedy


def needs_extra(name: str) -> str:
    return f"needs the extra nightdesk[{name}]. In Nightdesk's clone, run: pipx install --force '.[{name}]'"


class ModelError(NightdeskError):
    """The model cannot answer, and retrying has not helped. The message gives cause and remedy."""


class ContextOverflowError(ModelError):
    """The provider refused a request as too long for the model's window."""


class RejectedError(NightdeskError):
    """The user, or the approval mode on their behalf, said no. Nothing was changed."""

    reason = ""
    """The user's own words, if they gave any."""
    by_user = False
    """A person said no, and not the approval mode or their absence."""
