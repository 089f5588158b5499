"""The rules of particular providers. The scripted server follows them for a model of that provider's name.

The errors are worded after the providers' documentation and public bug reports.
"""

import base64
import io
import re

from .requests import require


def check_provider(seen, name):
    """Raise if the provider of the model `name` would refuse the request."""
    for pattern, check in _RULES.items():
        if re.search(pattern, name):
            check(seen)


def hides_reasoning(seen, name):
    """The newest Claude and GPT models show none unless asked."""
    if seen.protocol == "anthropic":
        return "claude-" in name and seen.body.get("thinking", {}).get("display") != "summarized"
    return seen.protocol == "openai" and "gpt-" in name and "summary" not in seen.body.get("reasoning", {})


def _claude(seen):
    if seen.protocol != "anthropic":
        return
    import PIL.Image

    for media_type, data in re.findall(rb'"media_type":"([\w/]+)","data":"([^"]*)"', seen.raw):
        require(len(data) <= 5 * 2**20, "image exceeds 5 MB maximum")
        try:
            image = PIL.Image.open(io.BytesIO(base64.b64decode(data)))
        except OSError:
            image = None
        require(image, "Could not process image")
        require(image.get_format_mimetype() == media_type.decode(), "Image does not match the media type")
        require(max(image.size) <= 8000, "At least one of the image dimensions exceed max allowed size")


def _sonnet(seen):
    disabled = seen.body.get("thinking", {}).get("type") == "disabled"
    require(not disabled, '"thinking.type.disabled" is not supported for this model.')


def _sol(seen):
    require(
        seen.body.get("reasoning", {}).get("effort") != "none",
        "Unsupported value: 'none' is not supported with this model. Supported values are: 'low', 'medium'.",
    )


def _deepseek(seen):
    require(b'"image_url"' not in seen.raw, "unknown variant `image_url`, expected `text`")
    whole = all("reasoning_content" in item for item in seen.items if item.get("tool_calls"))
    require(whole, "The `reasoning_content` in the thinking mode must be passed back to the API.")


def _gemini(seen):
    signed = all("extra_content" in item["tool_calls"][0] for item in seen.items if item.get("tool_calls"))
    require(signed, "Function call is missing a thought_signature in functionCall parts.")


def _mistral(seen):
    for turn, following in zip(seen.messages, seen.messages[1:], strict=False):
        require((turn.role, following.role) != ("tool", "user"), "Unexpected role 'user' after role 'tool'")
    for call_id in (call_id for turn in seen.messages for call_id in turn.ids):
        valid = re.fullmatch("[A-Za-z0-9]{9}", call_id)
        require(valid, f"Tool call id was {call_id} but must be a-z, A-Z, 0-9, with a length of 9.")


_RULES = {
    "claude-": _claude,
    "claude-sonnet-5-6": _sonnet,
    r"gpt-6\.2-sol": _sol,
    "deepseek-": _deepseek,
    "gemini-3": _gemini,
    "devstral": _mistral,
}


class ClaudeCache:
    """An entry is written at a mark, lasts five minutes or an hour, and is found up to 20 blocks later."""

    def __init__(self):
        self.now = 0
        """Seconds. A test moves it on."""
        self._expiry = {}

    def read_and_write(self, seen, prefixes):
        """The tokens that were read from the cache, and the lifetime of what was written."""
        contents = [seen.body.get("system") or [{}], *(item["content"] for item in seen.items)]
        marks = {n: mark for n, blocks in enumerate(contents) if (mark := blocks[-1].get("cache_control"))}
        if "cache_control" in seen.body:
            marks[len(contents) - 1] = seen.body["cache_control"]
        cached, lifetime = 0, 0
        for end in marks:
            for start in range(end + 1):
                in_sight = sum(map(len, contents[start + 1 : end + 1])) < 20
                if in_sight and self._expiry.get(prefixes[start].digest, -1) >= self.now:
                    cached = max(cached, prefixes[start].tokens)
        for end, mark in marks.items():
            lifetime = 3600 if mark.get("ttl") == "1h" else 300
            self._expiry[prefixes[end].digest] = self.now + lifetime
        return cached, lifetime
