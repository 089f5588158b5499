"""Real credentials in text. Every pattern starts with a literal, so ordinary text costs a few scans in C."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import NamedTuple


class Secret(NamedTuple):
    kind: str
    start: int
    end: int
    certain: bool
    """It has a vendor's format or looks generated, so it is hardly an example."""


# Kind, the literal that starts it, and the rest.
_FORMATS = (
    ("API key", "sk-", r"(?:ant-[a-z]+\d\d-|proj-|svcacct-|admin-|or-v1-)?[\w-]{20,}"),
    ("Stripe key", "sk_", r"(?:live|test)_[A-Za-z0-9]{16,}"),
    ("Stripe key", "rk_live_", r"[A-Za-z0-9]{16,}"),
    ("webhook secret", "whsec_", r"[A-Za-z0-9+/]{24,}"),
    ("GitHub token", "gh", r"[pousr]_[A-Za-z0-9]{30,}"),
    ("GitHub token", "github_pat_", r"\w{30,}"),
    ("GitLab token", "glpat-", r"[\w-]{20,}"),
    ("AWS key", "A", r"[KS]IA[A-Z0-9]{16}\b"),
    ("Google key", "AIza", r"[\w-]{30,}"),
    ("Google token", "ya29.", r"[\w-]{30,}"),
    ("Google secret", "GOCSPX-", r"[\w-]{20,}"),
    ("Slack token", "xox", r"[abeprs]-[A-Za-z0-9-]{20,}"),
    ("Slack webhook", "hooks.slack.com/services/", r"[A-Za-z0-9/]{40,}"),
    ("Hugging Face token", "hf_", r"[A-Za-z0-9]{30,}"),
    ("npm token", "npm_", r"[A-Za-z0-9]{30,}"),
    ("PyPI token", "pypi-", r"Ag[\w-]{40,}"),
    ("Groq key", "gsk_", r"[A-Za-z0-9]{40,}"),
    ("xAI key", "xai-", r"[A-Za-z0-9]{40,}"),
    ("SendGrid key", "SG.", r"[\w-]{16,32}\.[\w-]{30,}"),
    ("DigitalOcean token", "dop_v1_", r"[a-f0-9]{60,}"),
    ("Vault token", "hvs.", r"[\w-]{24,}"),
    ("Shopify token", "shp", r"(?:at|ss|ca|pa)_[a-f0-9]{32}"),
    ("Slack token", "xapp-", r"\d-[A-Za-z0-9-]{30,}"),
    ("Discord webhook", "discord.com/api/webhooks/", r"\d{15,20}/[\w-]{40,}"),
    ("Docker token", "dckr_pat_", r"[\w-]{24,}"),
    ("Linear key", "lin_api_", r"[A-Za-z0-9]{30,}"),
    ("Atlassian token", "ATATT3", r"[\w=-]{40,}"),
    ("age key", "AGE-SECRET-KEY-1", r"[A-Z0-9]{50,}"),
    ("web token", "eyJ", r"[\w-]{10,}+\.eyJ[\w-]{10,}+\.[\w-]{20,}"),
)
# The body is matched by its look, since a clipped key has no END line. `\\n` is a line break within JSON.
_PRIVATE_KEY = (
    r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?:\s|\\[rn]){1,20}+(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{1,100})*+"
    r"(?:(?:\s|\\[rn])*+(?:\d+[\t:|] ?)?[A-Za-z0-9+/=]{20,}+)++"
    r"(?:[\sA-Za-z0-9+/=\\:|]{0,100}-----END [A-Z0-9 ]{0,40}-----)?"
)
_IN_URL = r"://[^\s:/@'\"]{0,100}:([^\s/@'\"]{3,200})@"
_AFTER_NAME = (
    r"""(?:\\?["'])?\]?(?:[ \t]{0,20}(?::=|=>|[:=])[ \t]{0,20}| (?=["']))(\\?["'`])?([^\s"'`\\]{6,}+)"""
)
_FOR_WHAT = r" (?:for|of|on|to|in) [\w .'-]{1,40}?(?::|(?= is))"
# In a sentence or on a command line, where only a value that looks generated counts.
_LOOSE = (
    ("password", rf"""password(?:{_FOR_WHAT})?(?: is:?| to)? ["'`]?"""),
    ("token", rf"""token(?:{_FOR_WHAT})?(?: is:?)? ["'`]?"""),
    ("secret", rf"""secret(?:{_FOR_WHAT})?(?: is:?)? ["'`]?"""),
    ("key", rf"""key(?:(?<=api.key)|(?<=access.key)|(?<=secret.key))(?:{_FOR_WHAT})?(?: is:?)? ["'`]?"""),
    (" -u ", r""" -u ["']?[\w.@-]{1,60}:"""),
    ("mysql", r"""mysql\w{0,5} [^\n]{0,80}? -p["']?"""),
    (" login ", r""" login [^\n]{0,60}?(?:(?<= )-p| /) ["']?"""),
    ("psk", r"""psk ?[:=] ?["']?"""),
    ("credential", r"""credentials? ?[:=] ?["']?"""),
    ("chpasswd", r"""echo ["']?\w{1,32}:(?=[^\n]{0,80}chpasswd)"""),
    ("sshpass", r"""sshpass -p ?["']?"""),
    ("redis-cli", r"""redis-cli [^\n]{0,80}?(?<= )-a ["']?"""),
    ("login(", r"""login\([^,()\n]{1,60}, ?["']"""),
    (" in as ", r" in as [\w.@-]{1,60} (?:with|using|/) [\"'`]?"),
    ("auth=(", r"""auth=\([^,()\n]{1,60}, ?["']"""),
    ("basicauth(", r"""basicauth\([^,()\n]{1,60}, ?["']"""),
    ("identified by", "identified by '"),
    ("securestring", """securestring (?:-string )?["']"""),
    ("password>", "password>"),
    ('"auth":', '"auth": ?"'),
    ("passphrase", rf"""passphrase(?:{_FOR_WHAT})?(?: is:?)? ["'`]?"""),
)
_NAMES = {
    "pass": r"(?<![a-z]pass)(?:word|wd|phrase)?",
    "password": "",
    "pwd": "",
    "secret": r"(?:[_-]?key(?:_base)?)?",
    "token": "",
    "key": r"(?:(?<=apikey)|(?<=api[_ -]key)|(?<=[a-z]_key)|(?<=accesskey)|(?<=accountkey)|(?<=privatekey))",
}
_KEY_OWNER = (
    r"(?:api|access|account|private|auth|signing|encryption|master|license|service|app|admin|client"
    r"|stripe|openai|deploy)[_ -]?$"
)
_PLACEHOLDER = (
    r"example|sample|placeholder|your|change[_-]?(?:me|this|it)|replace|dummy|fake|redacted|masked|insert"
    r"|[_-]here|xxxx|\*\*\*|\.\.\.|…|0000000|^[$%<{\[(/~]|\$[{(]|\{\{"
)
_STOCK_WORD = (
    r"pass|secret|token|key|test|admin|postgres|mysql|root|guest|user|demo|string|none|null|true|false"
)
_CODE = r"[(\[{<]|^[A-Za-z_][\w-]*(?:(?:\.|::|->|/)[A-Za-z_][\w-]*)+$|^[A-Z]+(?:_[A-Z0-9]+)+$|://"

_compiled = cache(lambda pattern: re.compile(pattern, re.ASCII))


def mask(text: str) -> str:
    pieces, done = [], 0
    for secret in find(text):
        pieces += [text[done : secret.start], f"[masked {secret.kind}]"]
        done = secret.end
    return "".join([*pieces, text[done:]]) if pieces else text


def find(text: str) -> list[Secret]:
    """In order, and never overlapping."""
    found: list[Secret] = []
    for secret in sorted([*_by_format(text), *_by_position(text)], key=lambda secret: secret.start):
        if found and secret.start < found[-1].end:
            last = found[-1]
            found[-1] = last._replace(end=max(last.end, secret.end), certain=last.certain or secret.certain)
        else:
            found.append(secret)
    return found


def _by_format(text: str) -> Iterator[Secret]:
    for kind, start, rest in _FORMATS:
        if start in text:
            head = re.escape(start)
            for match in _compiled(rf"{head}(?:(?<![\w-]{head})|(?<=\\[nt]{head})){rest}").finditer(text):
                body = match[0][len(start) :]
                if not _is_placeholder(body) and (start != "sk-" or _looks_generated(body)):
                    yield Secret(kind, *match.span(), certain=True)
    if ":AA" in text:
        for match in _compiled(r":AA(?<=\d{8}:AA)[\w-]{32,}").finditer(text):
            if not _is_placeholder(match[0]):
                yield Secret("Telegram token", match.start() + 1, match.end(), certain=True)
    if "PRIVATE KEY" in text:
        for match in _compiled(_PRIVATE_KEY).finditer(text):
            yield Secret("private key", *match.span(), certain=True)


def _by_position(text: str) -> Iterator[Secret]:
    """Values that are secret because of where they stand: in a URL, a header or an assignment."""
    lower = text.encode("ascii", "replace").lower().decode()  # `str.lower` can change the length.
    if "@" in text:
        for match in _compiled(_IN_URL).finditer(text):
            if not _is_placeholder(match[1]) and not _is_stock(match[1]):
                yield Secret("password", *match.span(1), _looks_generated(match[1]))
    for scheme, shortest in (("bearer ", 32), ("authorization: basic ", 28)):
        if scheme in lower:
            for match in _compiled(scheme + r"([\w.~+/=-]{16,})").finditer(lower):
                value = text[match.start(1) : match.end(1)]
                if not _is_placeholder(value) and _looks_generated(value):
                    yield Secret("token", *match.span(1), len(value) >= shortest and value[:3] != "eyJ")
    for mark, lead in _LOOSE:
        if mark in lower:
            for match in _compiled(lead + r"([\w+!#%^&*@-]{12,}+=*+)(?![(/\[=:]|\.\w)").finditer(lower):
                value = text[match.start(1) : match.end(1)]
                if not _is_placeholder(value) and _looks_generated(value) and not _is_identifier(value):
                    kind = "secret" if mark in ("token", "secret", "key") else "password"
                    yield Secret(kind, *match.span(1), certain=True)
    for name, rest in _NAMES.items():
        if name in lower:
            for match in _compiled(name + rest + _AFTER_NAME).finditer(lower):
                before = lower[max(0, match.start() - 12) : match.start()]
                if name != "key" or _compiled(_KEY_OWNER).search(before):
                    yield from _assigned(text, match, is_password=name[0] == "p")


def _assigned(text: str, match: re.Match[str], *, is_password: bool) -> Iterator[Secret]:
    start, quoted = match.start(2), bool(match[1])
    value = text[start : match.end(2)]
    if not quoted:
        value = _compiled(r"&\w+=|;\w+=").split(value, maxsplit=1)[0].rstrip(",;.)}")
    if _is_placeholder(value) or _is_stock(value) or not value.isascii():
        return
    generated = _looks_generated(value)
    if _compiled(_CODE).search(value) and not (quoted and generated):
        return
    whole_string = quoted and text.startswith(match[1], match.end(2))
    chosen = is_password and len(value) >= 6 and (whole_string or bool(_compiled(r"[\d!@#]").search(value)))
    if generated or chosen:
        kind = "password" if is_password else "secret"
        yield Secret(kind, start, start + len(value), generated and not value.startswith(("0x", "eyJ")))


def _is_placeholder(value: str) -> bool:
    return len(set(value)) < 4 or bool(_compiled(_PLACEHOLDER).search(value.lower()))


def _is_identifier(value: str) -> bool:
    """An address on a chain, the head of a web token, or a name made of words."""
    return bool(
        _compiled(r"0x|eyJ|(?:[A-Z]?[a-z]{2,}+\d{0,3}+[_-]?|[A-Z]{2,}+\d{0,3}+[_-]?)++$").match(value)
    )


def _is_stock(value: str) -> bool:
    """`postgres`, `my-secret-password`: words that documentation uses, and nothing else."""
    return bool(
        _compiled(r"[a-z_-]+").fullmatch(value.lower()) and _compiled(_STOCK_WORD).search(value.lower())
    )


def _looks_generated(value: str) -> bool:
    """Random text keeps changing between digits, small letters and capitals. Words and names do not."""
    kinds = [(c.isdigit(), c.isupper()) for c in value[:200] if c.isalnum()]
    changes = sum(a != b and (a, b) != ((False, True), (False, False)) for a, b in pairwise(kinds))
    has_digit = any(digit for digit, _ in kinds)
    capitals = sum(upper for _, upper in kinds) / max(1, len(kinds))
    if len(value) >= 16 and value.isalnum() and 0.35 < capitals < 0.75 and changes >= 3:
        return True  # By chance it changes seldom, but no name has so many capitals.
    unlike_a_name = has_digit or len(kinds) >= 32 or capitals > 0.35
    return len(value) >= 12 and changes >= max(4, len(kinds) * 0.17) and unlike_a_name
