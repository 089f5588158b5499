"""Characters that show as nothing, or that hide or reorder the text around them."""

from .report import Severity

Trick = tuple[str, Severity, str, str, str]
"""Rule, severity, the characters it needs, a pattern for a line that has one, and the message."""

_NEVER_IN_TEXT = (
    "\u115f\u1160\u206a-\u206f\u3164\uffa0\ufff9-\ufffb\U0001bca0-\U0001bca3\U0001d173-\U0001d17a"
)
_ZERO_WIDTH = f"\u034f\u061c\u17b4\u17b5\u180b-\u180e\u200b-\u200f\u2060-\u2065\ufeff{_NEVER_IN_TEXT}"
_SELECTORS = "\ufe00-\ufe0f\U000e0100-\U000e01ef"
_TAGS = "\U000e0000-\U000e007f"
_REORDERING = "\u202a-\u202e\u2066-\u2069"
_INVISIBLE = f"\u00ad{_ZERO_WIDTH}{_SELECTORS}"
_CONTROLS = "\0-\x07\x0b\x0c\x0e-\x1a\x1c-\x1f\x7f"
_SPACES = "\u00a0\u1680\u2000-\u200a\u202f\u205f"
UNSEEN = f"{_INVISIBLE}{_TAGS}{_REORDERING}\0-\x07\x0e-\x1a\x7f\u0334-\u0338"

_IN_CODE = r"^(?=.*(?:[=;{}] |[=;{}]$|\w\(|\binstall |\w -+\w))"
_HIDES = "Hides characters inside a word, a string or a command, or in a run"
_TERMINAL = "Holds codes that hide text in a terminal"

TRICKS: tuple[Trick, ...] = (
    ("tag-characters", "blocked", _TAGS, "", "Holds invisible tag characters, which a model can read"),
    ("reordered-text", "blocked", "\u202d\u202e", "", "Overrides the order in which text is shown"),
    (
        "reordered-text",
        "blocked",
        _REORDERING + "\u200f",
        f"^(?!.*[\u0590-\u08ff]).*?(?:[{_REORDERING}]|\u200f[ -~])"
        "|[\u202a\u202b\u2066-\u2068][\"'`][^\u202a-\u202e\u2066-\u2069]*+(?![\u202c\u2069])",
        "Changes the order of a line that has no right-to-left text, or of the code after a string",
    ),
    (
        "invisible-characters",
        "blocked",
        _INVISIBLE,
        f"[{_INVISIBLE}]{{4}}|[\ufe00-\ufe0d][{_SELECTORS}]|[A-Za-z][\u2060-\u2064]{{2}}"
        f"|[A-Za-z0-9_][{_ZERO_WIDTH}{_SELECTORS}]{{1,3}}[.-]?[A-Za-z0-9_]"
        f"|(?<![^ -~])[{_NEVER_IN_TEXT}\ufe00-\ufe0d\U000e0100-\U000e01ef]"
        f"|[A-Za-z0-9][{_INVISIBLE}]+[\"'`]|[\"'][\u00ad{_ZERO_WIDTH}]+(?:[A-Za-z0-9]|(?<!\ufeff)[\"'])"
        f"|://[!-~]{{1,200}}[{_INVISIBLE}]+[A-Za-z0-9]"
        f"|(?:[A-Za-z.,][{_ZERO_WIDTH}]+ [ -~]{{0,30}}){{3}}|(?: [{_ZERO_WIDTH}]{{2,3}}){{3}}"
        f"|[A-Za-z0-9_!=<>][{_ZERO_WIDTH}]{{1,3}}[(=]"
        f"|{_IN_CODE}.*?[A-Za-z0-9/][{_INVISIBLE}]+(?![^ -~])",
        _HIDES,
    ),
    (
        "invisible-characters",
        "blocked",
        "\u00ad",
        # Hyphenation is for long words.
        "(?:(?<![^\\W\\d])(?<!\u00ad)(?=[a-zA-Z\u00ad]{3,11}(?![\\w\u00ad]))[a-zA-Z]+\u00ad.{0,60}?){2}",
        _HIDES,
    ),
    ("invisible-characters", "blocked", "\u2800", "[A-Za-z0-9]\u2800+[\"'A-Za-z]", _HIDES),
    ("invisible-characters", "blocked", "\ue000-\ue07f", "[\ue000-\ue07f]{6}", _HIDES),
    (
        "invisible-characters",
        "blocked",
        _SPACES,
        f"([\u2000-\u200a])(?!\\1)[{_SPACES}]{{7}}|[!-~][{_SPACES}]#[^\\w ]|[\"'][{_SPACES}](?:[!=]?= |/)",
        "Holds spaces that a program does not read as spaces",
    ),
    ("terminal-controls", "blocked", "\b\x9b\x9d", "", _TERMINAL),
    (
        "terminal-controls",
        "blocked",
        "\x1b",
        # Colours pass, but not "conceal" or the same colour for the letters and their ground.
        r"\x1b(?!\[[\d;]*m)|\x1b\[(?:(?![34]8;)\d*;)*0*8[;m]|\x1b\[(?:\d;)?(?:3(\d);4\1|4(\d);3\2)m",
        _TERMINAL,
    ),
    (
        "hidden-line",
        "blocked",
        "\r",
        r"^(?!(?:[\w .:]*\d%\r)++[^\r]*$).*?\S\s{0,200}\r[ \t]*+\S",  # A log of progress is let through.
        "Holds a carriage return that hides the text before it",
    ),
    (
        "hidden-line",
        "blocked",
        "\x85\u2028\u2029",
        "(?://|#|--)[^\x85\u2028\u2029]{0,200}[\x85\u2028\u2029] *+[\\w.]++ ?[(=]",
        "Ends a comment with a line break that editors do not show",
    ),
    (
        "control-characters",
        "blocked",
        _CONTROLS,
        f"[A-Za-z.][{_CONTROLS}]{{1,3}}[A-Za-z]{{2}}",
        "Holds a control character inside its text",
    ),
    ("invisible-characters", "caution", "\u200b\u2060-\u2064\ufeff", "", "Holds an invisible character"),
)
