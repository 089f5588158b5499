"""What particular providers and models insist on, beyond their protocol."""

import re
from enum import Enum
from urllib.parse import urlsplit

from .choice import Choice

_MISTRAL = r"mistral|mixtral|(code|dev|magi|mini|pix)stral"


class Quirk(Enum):
    """Who is known to have it, as a pattern for "host model", and the error by which any other shows it."""

    HIDES_THINKING = (r"claude-[a-z]+-[5-9]|gpt-[5-9]| o\d", None)
    """Thinks unasked, and shows neither that nor Claude's progress notes unless a summary is asked for."""
    ALWAYS_REASONS = (r"claude-(sonnet-5-6|opus-5-[56]|fable|mythos)|gpt-6[.\d]*-astra|gpt-6\.\d-sol", None)
    """Has no effort `none`."""
    REASONING_FIELD = (
        r"api\.(deepseek|moonshot)\.| deepseek-(v\d|reasoner)",
        r"reasoning_content\W.{0,40}(passed back|is missing)|missing \W?reasoning_content",
    )
    """Wants `reasoning_content` on every earlier reply. An empty one will do."""
    SIGNED_CALLS = (r"gemini-[3-9]", r"missing a \W?thought_signature")
    """Wants a signature on a reply's first call. Google documents a stand-in for calls that have none."""
    ALTERNATING_ROLES = (_MISTRAL, r"role 'user' after role 'tool'|roles must alternate")
    """Takes a user's message only after a reply."""
    SHORT_IDS = (_MISTRAL, r"with a length of 9|alphanumeric strings with length 9")
    """Call ids are nine letters or digits."""
    NO_AUTOMATIC_CACHE = (r"^(bedrock|vertex) ", None)
    """The cache mark goes on the last block, as not every cloud takes it at the top of the request."""
    CACHES_WHEN_ASKED = (r" anthropic/", None)
    """Claude behind a gateway."""

    def __init__(self, holders: str, complaint: str | None) -> None:
        self.holders, self.complaint = holders, complaint


def known_quirks(choice: Choice) -> set[Quirk]:
    host = choice.provider if choice.cloud else urlsplit(choice.base_url or "").hostname
    return {quirk for quirk in Quirk if re.search(quirk.holders, f"{host} {choice.model}", re.IGNORECASE)}


def quirks_shown_by(error: str) -> set[Quirk]:
    return {quirk for quirk in Quirk if quirk.complaint and re.search(quirk.complaint, error, re.IGNORECASE)}
