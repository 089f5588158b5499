"""Picks the values in a secrets file that are worth hiding, and leaves hosts, ports and switches alone."""

import codecs
import json
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote, unquote

from .file_entries import Entry, entries
from .formats import private_key_lines
from .randomness import is_random
from .values import compiled, is_code, looks_chosen, looks_generated

MAX_BYTES = 5 * 2**20

_CREDENTIAL_NAME = (
    r"(?i)(?:pass(?:word|wd|phrase|code)?|pwd?|secret|token|key|credential|creds|auth|salt|pepper|pin|cookie|psk)s?"
    r"(?:[_.-]?(?:\d+|base|base64|b64|data|value|old|new|prod\w*|staging|dev|test|live))?$"
)
# Before other words too, unless the last of those says that the value is only about a credential.
_QUALIFIED_NAME = r"(?i)(?:^|[_.-])(?:pass(?:word|wd|phrase)?|pwd|secret|token|api_?key)[_.-]"
_ABOUT_A_CREDENTIAL = (
    r"(?i)[_.-](?:ur[il]|file|path|dir|ttl|type|header|prefix|alg\w*|expir\w*|life\w*|length|hash\w*|endpoint"
    r"|store|backend|provider|manager|policy|mode|scopes?|issuer|audience|field|param|env|project)$"
)
_PUBLIC_NAME = (
    r"(?i)(?:^|[_.-])(?:ids?|arn|sha\d*|commit|version|region|host|hostname|name|user|username|bucket|model|image)$"
    r"|public|publishable"
)
_TRIVIAL = (
    r"(?i)true|false|none|null|localhost|postgres|mysql|redis|root|admin|guest|user|test|secret|password|token"
    r"|\d{1,5}|(.)\1*|\$\{.*\}|\$\(.*\)|(?-i:\$[A-Z_]+)|<.*>|\{\{.*\}\}|-----.*|[~.]*/[a-z_./-]+"
    r"|(?:.*[ _-])?(?:your|change[ _-]?(?:me|this|it)|replace[ _-]?me|placeholder|example|dummy|todo"
    r"|x{4,})(?:[ _-].*)?"
)
_IN_ADDRESS = r"(?i)://[^\s:/@]*:(\S{1,200})@|(?:password|pwd|secret|token|key|sig)=([^\s;&]+)"


def secret_values(path: Path) -> dict[str, str]:
    """Maps each secret in the file, in each way that output may spell it, to the name that it has there."""
    text = _read(path)
    named = [("private key", text[line.start : line.end]) for line in private_key_lines(text)]
    named += [secret for entry in dict.fromkeys(entries(path.name, text)) for secret in _secrets_in(*entry)]
    return {
        spelling: name
        for name, value in named
        if len(value) >= 4 and not compiled(_TRIVIAL).fullmatch(value)
        for spelling in (value, json.dumps(value)[1:-1], quote(value, safe="", errors="replace"))
    }


def _read(path: Path) -> str:
    try:
        if not path.is_file():  # Opening a pipe would wait for a writer.
            return ""
        with path.open("rb") as file:
            data = file.read(MAX_BYTES)
    except OSError:
        return ""
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return data.decode("utf-16" if is_wide else "utf-8-sig", "replace").replace("\r\n", "\n")


def _secrets_in(name: str, value: str) -> Iterator[Entry]:
    is_named = "public" not in name.lower() and bool(
        compiled(_CREDENTIAL_NAME).search(name)
        or (
            compiled(_QUALIFIED_NAME).search(name)
            and not any(compiled(other).search(name) for other in (_ABOUT_A_CREDENTIAL, _PUBLIC_NAME))
        )
    )
    label = name if is_named and len(name) <= 40 and compiled(r"[\w.-]+").fullmatch(name) else "secret"
    for match in compiled(_IN_ADDRESS).finditer(value):
        yield from ((label, spelling) for spelling in (match[1] or match[2], unquote(match[1] or match[2])))
    if "-----BEGIN " in value or value.startswith("{"):
        return  # Its parts are taken one by one.
    if "://" in value:
        yield from ((label, part) for part in compiled(r"[\w-]{20,}").findall(value) if is_random(part))
    elif is_named:
        yield from ((label, line.strip()) for line in value.splitlines())
    elif not compiled(_PUBLIC_NAME).search(name):
        yield from ((label, word) for word in value.split() if _looks_secret(word))


def _looks_secret(value: str) -> bool:
    if is_code(value) or value.startswith(("/", "./")):
        return False
    has_both_cases = value not in (value.lower(), value.upper())
    return is_random(value) or (
        len(value) >= 8 and has_both_cases and (looks_generated(value) or looks_chosen(value))
    )
