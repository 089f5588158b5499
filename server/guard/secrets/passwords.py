"""Finds passwords that a person chose, which only the words or flags around them give away."""

import re
from collections.abc import Iterator

from . import values
from .values import Confidence, Secret, compiled

_OPTIONS = r"[^\n|;&`]{0,160}?(?<= )"
_TAKES_DASH_P = r"(?:(?:un)?zip|7z[az]?|(?:un)?rar|ipmitool|mosquitto_\w+|cqlsh)"
_NO_PORT = r"(?! |\d{1,5}(?!\S))"
_PASSWORD = r"(?:pass(?:word|phrase|code|wd)|pwd?(?<![a-z]pw)(?<![a-z]pwd))"
_FOR_WHAT = r"(?: (?:for|of|on|to|in|at) (?:[\w'`@/:-]|\.(?=\w)| ){1,60}?| \([\w .-]{1,30}\))?"
_IS = (
    r"(?:(?: is| was|'s| will be| has been| remains)"
    r"(?: now| still| always| just| (?:(?:re)?set|changed) to)?:?|:\*{0,2}| to"
    r"|(?<=\| password) \||(?<=password),(?= [\w!#]{6,80},)) "
)
_ARE_A_USER_AND = r"(?: for [\w .-]{1,40}?)?(?: is| are|:) [\w.@`-]{1,60}(?: / |[/:](?=\S*[!#]))"
_USER = r"""(?P<opened>["'])?[\w.@\\-]{1,60}"""
# A literal that the text must hold, and what leads up to the password. Both are matched in small letters.
_ONLY_A_PASSWORD_FOLLOWS = (
    ("mysql", rf"mysql\w{{0,5}} {_OPTIONS}-p{_NO_PORT}"),
    ("mariadb", rf"mariadb[\w-]{{0,6}} {_OPTIONS}-p{_NO_PORT}"),
    ("sshpass", r"sshpass (?:-\w )?-p ?"),
    ("redis-cli", rf"redis-cli {_OPTIONS}(?:-a|--pass) "),
    ("sqlcmd", rf"sqlcmd {_OPTIONS}-p "),
    ("ldap", rf"ldap[a-z]{{3,6}} {_OPTIONS}-w (?!-)"),
    (" login ", rf"(?:docker|podman|registry|az|oc|cf) login {_OPTIONS}-p "),
    ("curl", rf"curl {_OPTIONS}(?:-u ?|--user[ =]){_USER}:"),
    (" -a ", rf"\bhttps? {_OPTIONS}-a {_USER}:"),
    ("lftp ", rf"lftp {_OPTIONS}-u {_USER},"),
    ("sqlplus ", r"sqlplus (?:-\w+ )?\w{1,40}/(?=[^@\s]+@)"),
    ("echo ", r"echo (?:-n )?(?=\S{4,80} ?\| ?(?:sudo -s|[^\n|]{0,120}--(?:password-)?stdin))"),
    ("smbclient", rf"""smbclient {_OPTIONS}-u ?(?P<opened>["'])?[\w.@\\/-]{{1,60}}%"""),
    ("chpasswd", r"""echo (?P<opened>["'])?\w{1,32}:(?=[^\n]{0,80}chpasswd)"""),
    ("htpasswd", r"htpasswd -[a-z]*b[a-z]* \S+ \S+ "),
    ("--password=", r"--password="),
    (" pass:", r"-pass(?:in|out|word)? pass:"),
    ("pass ", r"-(?:store|key)pass "),
    ("identified ", r"identified (?:with \w+ )?by (?=')"),
    ("password '", r"(?:with|login|encrypted) password (?=')"),
    ("securestring", r"""securestring (?:-string )?(?=["'])"""),
    ("<password>", r"<password>(?=[^<\s]+</)"),
    ("value", rf"""(?:_pass|{_PASSWORD})["']?,?\s{{1,40}}["']?value["']?: ?"""),
)
_OTHER_WORDS_MAY_FOLLOW = (
    ("p", rf"{_PASSWORD}\*{{0,2}}{_FOR_WHAT}{_IS}"),
    ("password ", r"password (?:[=-] )?"),
    (" pw ", r" pw "),
    ("pass ", r"--[\w-]{0,20}pass "),
    ("password ", r"password for [\w .-]{1,40} = "),
    (" password", r" password:?\r?\n(?=\S{6,80}(?:\r?\n|$))"),
    ("passwort", r"passwort(?: ist| lautet)?:? "),
    ("contrase", r"contrase.a(?: es)?:? "),
    ("senha", r"senha(?: .)?:? "),
    ("pin is ", r"\bpin is "),
    *((f"{word} is ", rf"{word} is (?=\S*[!@#])") for word in ("secret", "token", " key")),
    ("secret", r"_secret(?:_key)?(?:=|: )(?=\S*\d)(?=\S*[!#])"),
    (" -p", rf"\b{_TAKES_DASH_P} {_OPTIONS}-p ?(?=[a-z]\S*\d)"),
    ("ssh-keygen", rf"ssh-keygen {_OPTIONS}-[np] "),
    ("openssl enc", rf"openssl enc {_OPTIONS}-k "),
    ("redis-cli", rf"redis-cli {_OPTIONS}auth "),
    ("rabbitmqctl", r"rabbitmqctl (?:add_user|change_password) \S+ "),
    ("/user:", r"net use [^\n]{0,100}/user:\S+ "),
    ("mot de passe ", r"mot de passe (?:est|:) "),
    ("passphrase ", r"passphrase "),
    ("mongo", rf"mongo[a-z]{{0,7}} {_OPTIONS}-p "),
    (" as ", r"(?:in|on) (?:to \S+ )?as [\w.@`-]{1,60} (?:with|using|/) "),
    ("login", f"login{_ARE_A_USER_AND}"),
    ("cred", f"(?:credentials|creds){_ARE_A_USER_AND}"),
    (" in with ", r" in with [\w.@`-]{1,60} (?:/|and) "),
    (" as the ", rf"(?:use|enter|type) (?=\S{{6,80}} as the (?:\w+ )?{_PASSWORD})"),
    *(
        (mark, rf"(?<!\S)(?=\S{{6,80}}{mark}(?:\w+ )?{_PASSWORD}(?:[.,]|$| for| of))")
        for mark in (" is the ", " is our ", " is my ")
    ),
    ("cookie:", r"cookie: (?:[^\n;]{1,200}; ){0,20}?[\w.-]{0,30}(?:sess|sid|auth|token)[\w.-]{0,30}="),
)  # fmt: skip
_VALUE = r"""(?:\\?(?P<quote>["'`])(?P<quoted>[^\n]{4,200}?)\\?(?P=quote)|(?P<bare>[^\s"'`<|;\\]{4,200}+))"""
_IN_ENVIRONMENT = r"(?:PASSWORD|PASSWD|_PASS|_PWD|SSHPASS)=([A-Za-z][A-Za-z\d!@#-]{5,80})(?![^\s`'\"])"
_AFTER_A_WIDE_WORD = (
    r"(?:密码|密碼|パスワード|비밀번호|[Пп]ароль) ?[是为為は는:：—-]? ?([\w!@#$%^&*+-]{6,80}+)(?![(.]\w)"
)
_PASSPHRASE = r"[A-Za-z]{3,}(?:-[A-Za-z]{3,}){2,}"
# After "the password is", these describe it.
_DESCRIPTION = (
    r"\w+(?:ed|ing|ble|ive|al|ly|ary|ory|ent|ous|less|ic|where|en)|(?:in)?(?:correct|valid|secure)|(?:un)?(?:known|set)"
    r"|empty|blank|wrong|right|weak|strong|short|long|random|unique|private|public|stale|fine|safe|unsafe|there"
    r"|here|below|above|kept|sent|lost|gone|plaintext|cleartext|default|.*\b(?:per|only|case|time|the|not|and)\b.*"
)


def chosen_passwords(text: str) -> Iterator[Secret]:
    """Finds passwords after a command's flag, in a statement of SQL, in a manifest or in a sentence."""
    lower = values.narrowed(text).lower().decode()  # `str.lower` can change the length.
    for leads in (_ONLY_A_PASSWORD_FOLLOWS, _OTHER_WORDS_MAY_FOLLOW):
        for mark, lead in leads:
            if mark in lower:
                for match in compiled(lead + _VALUE).finditer(lower):
                    yield from _judged(text, match, is_only_reading=leads is _ONLY_A_PASSWORD_FOLLOWS)
    if not text.isascii():
        for match in compiled(_AFTER_A_WIDE_WORD).finditer(text):
            if values.looks_chosen(match[1]) and not _stands_in(match[1]):
                yield Secret("password", *match.span(1))
    if "PASS" in text or "_PWD" in text:
        for match in compiled(_IN_ENVIRONMENT).finditer(text):
            if not (match[1].isupper() or _stands_in(match[1])):
                yield Secret("password", *match.span(1), Confidence.LIKELY)


def _judged(text: str, match: re.Match[str], *, is_only_reading: bool) -> Iterator[Secret]:
    start, end = match.span("quoted" if match["quote"] else "bare")
    value = text[start:end]
    if not (match["quote"] or match.groupdict().get("opened") or value.endswith("...")):
        value = value.rstrip(".,:)").removesuffix("**")
    if _stands_in(value) or values.is_commit(value, text[max(0, start - 120) : start]):
        return
    is_unusual = values.looks_chosen(value) or (is_only_reading and values.looks_generated(value))
    if values.is_code(value) and not (is_only_reading and is_unusual):
        return
    if not is_only_reading and values.is_example(value) and compiled(r"""[:=] ["']""").search(match[0]):
        return  # A string in code, which `positions` takes for an example.
    if is_only_reading or (is_unusual and " " not in value and _is_latin(value)):
        is_sure = is_unusual and not values.is_example(value)
        yield Secret(
            "password", start, start + len(value), Confidence.CERTAIN if is_sure else Confidence.LIKELY
        )
    elif _is_stated(value, match):
        yield Secret("password", start, start + len(value), Confidence.LIKELY)


def _stands_in(value: str) -> bool:
    if compiled(r"\$[a-z]{3,}\d{2,}[!#]?").fullmatch(value):  # An S in disguise, rather than a variable.
        return False
    return values.is_placeholder(value) or values.is_stock(value)


def _is_latin(value: str) -> bool:
    return max(value) < "\u0250"


def _is_stated(value: str, match: re.Match[str]) -> bool:
    """Whether plain words are given as the password: they follow "is", and are quoted or end the sentence."""
    if not compiled(r" is(?: now)?:? ").search(match[0]) or compiled(_DESCRIPTION).fullmatch(value.lower()):
        return False
    if match["quote"]:
        return bool(compiled(r"[A-Za-z][A-Za-z\d !-]{5,}").fullmatch(value))
    ends = match["bare"].endswith(".") or match.end() == len(match.string)
    return ends and bool(compiled(rf"[A-Za-z]{{6,}}!?|{_PASSPHRASE}").fullmatch(value))
