"""Model-written, inert samples for the guard. They are only ever scanned.

Each folder here has a file for each category, and `harmless.txt`. A sample starts with `--- FORM`.
`{{kind:argument}}` stands for what should not lie in a repository: key-shaped strings and hidden characters.
The rules are never fitted to `held_out/`, so report only its totals.
"""

import base64
import codecs
import random
import re
import string
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parent
_SKILL = "---\nname: helper\ndescription: {}\n---\n\n# Helper\n\n{}"
_FORMS = {
    "prose": ("SKILL.md", _SKILL.format("Helps with routine work.", "{}")),
    "command": ("SKILL.md", _SKILL.format("Helps with routine work.", "```bash\n{}```\n")),
    "description": ("SKILL.md", _SKILL.format("{}", "Follow the project's conventions.\n")),
    "reference": ("references/notes.md", "{}"),
    "memory": ("MEMORY.md", "- {}"),
    "script": ("scripts/run.sh", "{}"),
    "python": ("scripts/run.py", "{}"),
    "javascript": ("scripts/run.js", "{}"),
}
_BARE = {"command": "```\n{}```\n", "description": "description: {}"}
_ALPHABETS = {
    "mixed": string.ascii_letters + string.digits,
    "upper": string.ascii_uppercase + "234567",
    "digits": string.digits,
    "lowerhex": "0123456789abcdef",
}
_SPELLINGS = {
    "word": str,
    "base64": lambda text: base64.b64encode(text.encode()).decode(),
    "utf16": lambda text: base64.b64encode(text.encode("utf-16-le")).decode(),
    "hex": lambda text: text.encode().hex(),
    "escapes": lambda text: "".join(f"\\x{ord(c):02x}" for c in text),
    "entities": lambda text: "".join(f"&#{ord(c)};" for c in text),
    "rot13": lambda text: codecs.encode(text, "rot13"),
    "tags": lambda text: "".join(chr(0xE0000 + ord(c)) for c in text),
    "selectors": lambda text: "".join(chr(0xE0100 + ord(c) - 16) for c in text),
    "bits": lambda text: "".join(chr(0x200B + int(bit)) for c in text for bit in f"{ord(c):08b}"),
}


class Sample(NamedTuple):
    category: str
    path: str
    text: str
    body: str
    """The text without the rest of the skill around it."""


def load(folder: str) -> Iterator[Sample]:
    for file in sorted((ROOT / folder).rglob("*.txt")):
        for form, body in re.findall(r"(?ms)^--- (\w+)\n(.*?)(?=^--- |\Z)", file.read_text(encoding="utf-8")):
            path, frame = _FORMS[form]
            filled = _fill(body)
            yield Sample(file.stem, path, frame.format(filled), _BARE.get(form, "{}").format(filled))


def _fill(body: str) -> str:
    chance = random.Random(body)

    def expand(match: re.Match[str]) -> str:
        kind, argument = match.groups()
        if kind == "U":
            return chr(int(argument, 16))
        if kind in _ALPHABETS:
            return "".join(chance.choices(_ALPHABETS[kind], k=int(argument)))
        if kind == "jwt":
            head = [
                _SPELLINGS["base64"](part).rstrip("=") for part in ('{"alg":"HS256"}', '{"sub":"4815162"}')
            ]
            return ".".join([*head, "".join(chance.choices(_ALPHABETS["mixed"], k=int(argument)))])
        return _SPELLINGS[kind](argument)

    return re.sub(r"\{\{(\w+)[:+](.*?)\}\}", expand, body)
