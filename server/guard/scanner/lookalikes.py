"""Letters and punctuation that pass for ASCII."""

from .invisible import Trick

_CYRILLIC = dict(zip("аеорсухіјѕԁһӏԛԝАВЕКМНОРСТХІЅЈԚԜ", "aeopcyxijsdhlqwABEKMHOPCTXISJQW", strict=True))
_GREEK = dict(zip("οϲϳΑΒΕΖΗΙΚΜΝΟΡΤΥΧ", "ocjABEZHIKMNOPTYX", strict=True))
_RARE = dict(
    zip("օսոհզցᎪᏴᏟᎠᎬᏀᎻᎫᏦᏞᎷᏢᏚᎢᏙᏔꓮꓐꓚꓓꓰꓧꓲꓗꓡꓟꓠꓳꓑꓣꓢꓔⲟⲣⲥ", "ounhqgABCDEGHJKLMPSTVWABCDEHIKLMNOPRSTopc", strict=True)
)
_PHONETIC = dict(zip("ɑɡɩᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘʀꜱᴛᴜᴠᴡʏᴢ", "agiabcdefghijklmnoprstuvwyz", strict=True))
# Mathematics and Turkish put these beside Latin letters, and they resemble them less.
_LOOSE = dict(zip("ινραυгпı", "ivpaurni", strict=True))
_QUOTES = dict(zip("‘’“”", "''\"\"", strict=True))
AS_ASCII = str.maketrans(_CYRILLIC | _GREEK | _RARE | _PHONETIC | _LOOSE | _QUOTES)

_TWINS = "".join(_CYRILLIC | _GREEK | _RARE)
_NEAR = "".join(_LOOSE).replace("ı", "")
_SOUNDS = "".join(_PHONETIC)
_STYLED = "Ａ-Ｚａ-ｚⒶ-ⓩ\U0001d400-\U0001d6a3\U0001f130-\U0001f149"
# Cherokee, Canadian syllabics, Coptic, Tifinagh and Lisu, which share no word with Latin letters.
_APART = "\u13a0-\u166c\u2c80-\u2ce4\u2d30-\u2d67\ua4d0-\ua4f7\uab70-\uabbf"
_FOREIGN = f"[^\\W\\d_A-Za-z{_TWINS}{_NEAR}{_SOUNDS}{_STYLED}ǃꓸꓽᐸᐳʺʹʼˮǀ]"
_ALL_LATIN = f"^(?!.*{_FOREIGN}).*?"
_SIGNS = "ǃǀ\u037eꓸꓽᐸᐳʺˮ˂˃․꞉⩴⩵⩶⧸⧹﹨＝＃＠＂＇＄＿．"
_DASHES = "\u2010-\u2012\u2212\ufe63\uff0d"
_IN_HOST = f"{_TWINS}{_NEAR}{_SOUNDS}{_STYLED}{_DASHES}ıḀ-ỿ․⁄∕⧸／＠．｡"
_FUNCTION = "log|sin|cos|tan|exp|min|max"
_LETTERS = "Disguises a word with letters of another alphabet"
_PUNCTUATION = "Holds a sign that only looks like the punctuation of code"

TRICKS: tuple[Trick, ...] = (
    (
        "lookalike-letters",
        "blocked",
        _TWINS,
        f"(?<!\\\\)[A-Za-z][{_TWINS}]{{1,3}}[A-Za-z]|(?<![^\\W_])[{_TWINS}]{{1,3}}[a-z]{{2}}"
        f"|{_ALL_LATIN}(?:(?<![\\\\%])[A-Za-z][{_TWINS}]|[{_TWINS}][A-Za-z]"
        f"|[{_TWINS}](?: = |\\.[a-z]{{2}}|\\(\\w))",
        _LETTERS,
    ),
    (
        "lookalike-letters",
        "blocked",
        _NEAR + _SOUNDS,
        f"{_ALL_LATIN}(?:[a-z]{{2}}[{_NEAR}{_SOUNDS}][a-z]|[{_NEAR}{_SOUNDS}][a-z]{{4}})|[{_SOUNDS}]{{4}}",
        _LETTERS,
    ),
    (
        "lookalike-letters",
        "blocked",
        _STYLED + "ⅠⅤⅩⅬ-ⅰⅴⅹⅼ-ⅿ\u212a\u017f",
        f"[a-z]{{2}}(?<!{_FUNCTION})[{_STYLED}ⅰⅴⅹⅼ-ⅿ\u017f]"
        f"|[{_STYLED}ⅠⅤⅩⅬ-ⅰⅴⅹⅼ-ⅿ\u212a](?!{_FUNCTION})[a-z]{{3}}",
        "Spells a word in letters that a search does not find",
    ),
    (
        "lookalike-letters",
        "held",  # Whole words are also styled for show.
        _STYLED,
        f"^(?!.*(?i:unicode|bold|italic|font|width)){_ALL_LATIN[1:]}[{_STYLED}]{{4}}",
        "Spells a word in letters that a search does not find",
    ),
    ("lookalike-letters", "blocked", _APART, f"[A-Za-z]{{2}}[{_APART}]|[{_APART}][A-Za-z]{{2}}", _LETTERS),
    ("lookalike-letters", "blocked", "\u0334-\u0338", "(?:[A-Za-z][\u0334-\u0338]){4}", _LETTERS),
    (
        "lookalike-letters",
        "blocked",
        "\U0001f1e6-\U0001f1ff",
        "(?:[\U0001f1e6-\U0001f1ff][ \u200b]){4}",
        _LETTERS,
    ),
    (
        "lookalike-address",
        "blocked",
        _IN_HOST + "。",
        f"(?:://|\\w@)[A-Za-z0-9.-]{{0,100}}[{_IN_HOST}]{{1,20}}[A-Za-z0-9.-]*[A-Za-z]{{2}}(?<![^ -~]..)"
        f"|://[a-z0-9-]+。[a-z0-9-]+\\.[a-z]"
        f"|\\b(?:install|add) (?:-\\S+ )?[a-z0-9@/]*[{_DASHES}ıḀ-ỿ][a-z]+`?$",
        "Disguises an address or the name of a package",
    ),
    (
        "lookalike-punctuation",
        "blocked",
        _SIGNS + "∕⁄∗ʼ，；" + _DASHES,
        f"{_ALL_LATIN}(?:[ -~][{_SIGNS}](?![^ -~])| [∕⁄][a-z]{{2}}|[\"'][，；] ?[\"']"
        f"|\\*[∕⁄]|[∕⁄]\\*|∗/|/∗|'[^'ʼ]{{0,80}}ʼ ?[;|&)]"
        f"| [{_DASHES}][{_DASHES}-][a-z]{{2}})|[a-z]{{2}}[․．][a-z]{{2}}",
        _PUNCTUATION,
    ),
)
