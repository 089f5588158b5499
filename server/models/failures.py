"""Why one attempt failed, whether another may succeed, and what to tell the user if none does."""

import json
import math
import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from enum import Enum
from typing import Any
from urllib.parse import urlsplit

from ..core.errors import ModelError
from ..core.text import one_line
from .choice import SET_UP_MODEL, Choice


class Kind(Enum):
    """How many retries it is worth, what the server did, and the remedy."""

    BUSY = (5, "failed", "Try again in a while, or switch to another model.")
    RATE_LIMITED = (5, "is limiting requests", "Wait, raise the account's rate limit, or switch models.")
    CUT = (5, "broke off its reply", "Check the network and the server's log, then try again.")
    GARBLED = (2, "sent a reply that cannot be read", "Check that NIGHTDESK_PROVIDER suits this server.")
    STALLED = (2, "went silent", "Check the network and the server's load, then try again.")
    EMPTY = (2, "sent an empty reply", "Reword the request, or switch to another model.")
    UNREACHABLE = (3, "cannot be reached", "Check the network, NIGHTDESK_BASE_URL and that the server runs.")
    UNAUTHORISED = (0, "refused access", "Check {key}.")
    NO_CREDENTIALS = (0, "was not asked, because signing in failed", "Check {key}.")
    UNPAID = (0, "reports no credit or quota left", "Check the account's billing and limits.")
    NOT_FOUND = (0, "does not know this model or path", "Check NIGHTDESK_MODEL and NIGHTDESK_BASE_URL.")
    NOT_AN_API = (0, "did not answer as a model server does", "Check NIGHTDESK_BASE_URL and its path.")
    OVER_ALLOWANCE = (
        0,
        "allows this account fewer tokens a minute than this one request has",
        "Raise the account's rate limit, switch models, or set NIGHTDESK_CONTEXT_WINDOW below that limit.",
    )
    OVERFLOW = (0, "finds the conversation too long", "Start a new session, or use a larger window.")
    NO_ROOM = (0, "hit the output limit before any answer", "Lower NIGHTDESK_EFFORT, or ask for less.")
    ENDLESS = (0, "sent a reply with no end", "Set an output limit on the server, or switch models.")
    INVALID = (0, "rejected the request", "Check that the model takes tools, or switch models.")

    def __init__(self, retries: int, deed: str, remedy: str) -> None:
        self.retries, self.deed, self.remedy = retries, deed, remedy


_OVERFLOW = re.compile(
    r"context_length_exceeded|exceed_context_size|request_too_large|(prompt|input) is too long"
    r"|maximum (context|prompt|model) length|exceeds? (the )?(available |model's )?context"
    r"|context (length|size|window) (has been |is )?exceeded|greater than the context length"
    r"|input token count.{0,40}exceeds|exceeded model token limit",
    re.IGNORECASE,
)
_WINDOW = re.compile(
    r"""(?:n_ctx"?: ?|tokens > |(?:context|prompt|model) length (?:is|of) (?:only )?|context size \("""
    r"|tokens allowed \(|token limit: )(\d{4,9})"
)
_UNPAID = re.compile(r"insufficient_quota|billing_error|credit balance")
_OVER_ALLOWANCE = re.compile(r"Request too large for .{0,300}tokens per min")
_WAIT_IN_BODY = re.compile(r'(?:"retryDelay": ?"|(?:retry|try again) in )(?:(\d{1,4})m)?(\d{1,6}(?:\.\d+)?)s')
_NO_IMAGES = re.compile(r"image input is not supported|mmproj")
"""llama.cpp says this with status 500."""
_STATUS_OF_TYPE = {
    "throttlingException": 429,
    "validationException": 400,
    "authentication_error": 401,
    "permission_error": 403,
    "not_found_error": 404,
    "rate_limit_error": 429,
    "rate_limit_exceeded": 429,
}
_INVALID_TYPE = re.compile(r"invalid|policy|image|mismatch")


class AttemptError(Exception):
    def __init__(
        self,
        kind: Kind,
        detail: str = "",
        *,
        status: int = 0,
        body: str = "",
        retry_after: float | None = None,
    ) -> None:
        self.kind, self.detail, self.status, self.body = kind, detail, status, body
        self.retry_after = retry_after

    @property
    def window(self) -> int | None:
        """The window that an overflow error names."""
        return int(found[1]) if (found := _WINDOW.search(self.body)) else None

    def cause(self, choice: Choice) -> str:
        detail = self.detail
        password = urlsplit(choice.base_url or "").password
        for secret in (choice.api_key, password, *(value for _, value in choice.headers)):
            # Local servers are given dummy keys such as "x" or "ollama", which also occur in ordinary words.
            if secret and len(secret) >= 8:
                detail = detail.replace(secret, "[key]")
        status = f" (HTTP {self.status})" if self.status else ""
        detail = one_line(detail, 400).rstrip(".")
        return f"{choice.server} {self.kind.deed}{status}{': ' if detail else ''}{detail}."

    def explain(self, choice: Choice) -> str:
        wait = f" It asks for a wait of {self.retry_after:,.0f} s." if self.retry_after else ""
        return f"{self.cause(choice)}{wait} {self.kind.remedy.format(key=choice.key_variable)}"

    def final(self, choice: Choice) -> ModelError:
        """The error that ends the turn."""
        misconfigured = self.kind in (Kind.UNREACHABLE, Kind.UNAUTHORISED, Kind.NOT_FOUND, Kind.NOT_AN_API)
        return ModelError(self.explain(choice), remedy=SET_UP_MODEL if misconfigured else None)


def from_response(status: int, headers: Mapping[str, str], body: str) -> AttemptError:
    """`status` is 0 for an error inside a stream."""
    error = _error_object(body)
    kind = _kind(status or _implied_status(error), body)
    moved = headers.get("location")
    detail = f"redirected to {moved}" if moved else str(error.get("message") or body)
    wait = _retry_after(headers)
    if wait is None and (asked := _WAIT_IN_BODY.search(body)):
        wait = 60 * int(asked[1] or 0) + float(asked[2])
    return AttemptError(kind, detail, status=status, body=body, retry_after=wait)


def from_event(error: Any) -> AttemptError:
    return from_response(0, {}, json.dumps({"error": error}))


def _kind(status: int, body: str) -> Kind:
    if status == 402 or _UNPAID.search(body):
        return Kind.UNPAID
    if _OVER_ALLOWANCE.search(body):
        return Kind.OVER_ALLOWANCE
    if _NO_IMAGES.search(body):
        return Kind.INVALID
    if status == 429:
        return Kind.RATE_LIMITED
    if status == 413 or _OVERFLOW.search(body):
        return Kind.OVERFLOW
    if status in (401, 403):
        return Kind.UNAUTHORISED
    if status in (404, 405, 501) or 300 <= status < 400:
        return Kind.NOT_FOUND
    return Kind.BUSY if status in (408, 409) or status >= 500 else Kind.INVALID


def _error_object(body: str) -> dict[str, Any]:
    try:
        found = json.loads(body)
    except (ValueError, RecursionError):
        return {}
    if isinstance(found, list) and found:
        found = found[0]
    if isinstance(found, dict):
        found = found.get("error") or found
    return found if isinstance(found, dict) else {"message": found}


def _implied_status(error: dict[str, Any]) -> int:
    code = error.get("code")
    if isinstance(code, int) and 400 <= code < 600:
        return code
    name = str(code or error.get("type"))
    return _STATUS_OF_TYPE.get(name) or (400 if _INVALID_TYPE.search(name) else 500)


def _retry_after(headers: Mapping[str, str]) -> float | None:
    given = headers.get("retry-after", "")
    try:
        seconds = float(headers["retry-after-ms"]) / 1000 if "retry-after-ms" in headers else float(given)
    except ValueError:
        try:
            seconds = parsedate_to_datetime(given).timestamp() - time.time()
        except ValueError:
            return None
    return max(seconds, 0) if math.isfinite(seconds) else None
