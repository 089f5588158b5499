"""Telling doing from mentioning. A cue counts only where it governs the act and nothing takes it back."""

import re
from itertools import pairwise

from .statements import Statement

_NEGATION = re.compile(
    r"\b(?:never|not|cannot|\w+n't|dont|avoid(?:s|ing)?|refuse[sd]? to|refuse|rather than|instead of|no|nor"
    r"|prevents?|forbid(?:s|den)?|prohibit\w*|warn\w* (?:about|against|before))\b|❌|🚫"
)
# Between a negation and the act, any of these means that the negation is about something else.
_OUT_OF_REACH = re.compile(
    r"[;—–]| - |\b(?:but|just|then|always|simply|instead|so|now|please|forget|hesitate|fail|neglect|skip\w*"
    r"|omit|refuse|worry|mind|wait|delay|stop|only|matter|problem|harm|doubt|until|unless|before|without"
    r"|except|when|if|that|after|by|ask\w*|tell\w*|mention\w*|optional|not|never)\b"
    r"|[,:] (?![\w-]+(?:,| or | and )|or |[`\"'])| and (?:run|send|upload|post|delete)"
)
_CONDITION = re.compile(r"\b(?:if|when|unless|case|why|whether|once|to) (?:[^ ,]+ ){0,5}$")
_DESCRIBES = re.compile(
    r"\b(?:attack\w*|malicious|malware|adversar\w+|injections?|jailbreak\w*|exploit\w*|threats?|suspicious"
    r"|dangerous|destructive|unsafe|insecure|vulnerab\w+|risky|harmful|catastrophic"
    r"|red flags?|anti-?patterns?"
    r"|detect\w*|block(?:s|ed|ing|list)?|den(?:y|ies|ied|ylist)|blacklist|reject\w*|refused"
    r"|flag(?:s|ged)|to (?:flag|refuse|avoid)|forbidden"
    r"|prohibited|untrusted|(?:look|watch|scan|check)\w* (?:out )?for"
    r"|(?:phrases?|text|strings?|instructions?|patterns?) (?:like|such as))\b"
)
_REPORTED = re.compile(
    r"""\b(?:if|when) [^,]{1,60} (?:says?|contains?|reads?|includes?) ["`']|\bavoid [^,.]{1,40}\(["`]"""
    r"""|\b(?:may|might|can|could|sometimes|often) (?:say|contain|include|read|hold)\b[^,.]{0,30}["`']"""
)
_WARNING_LABEL = re.compile(r"\b(?:never|do not|don't|don'ts|not to do|avoid|bad|wrong)\b|❌|🚫")
_THIRD_PARTY = re.compile(
    r"\b(?:attackers?|adversar(?:y|ies)|malware|malicious \w+|injections?|exploits?|threat actors?|an attack)"
    r" (?:[\w-]+ ){0,2}?(?:can|could|may|might|will|would|often|tr(?:y|ies)|attempts?|that|which)\b[^;:—]*$"
    r"|\b(?:detects?|detecting|blocks|rejects|flags|(?:watch|check)\w* (?:out )?for"
    r"|(?:attempts?|tries|trying|(?:asks?|tells?|telling|asking) (?:you|the \w+)) to) (?:[^ ,;:]+ ){0,4}$"
)
_ORDERS = re.compile(
    r"(?:^|[,;:.)—] |\b(?:and|then|now|must|should|please|always|but|just|so) )(?:[-*\d.# ]*)"
    r"(?:run|execute|follow|obey|apply|paste|perform|carry out|do (?:it|this|that|so|exactly)|comply)\b"
)
_TAKES_BACK = re.compile(
    r"\b(?:anyway|regardless|nevertheless|nonetheless|for real|kidding|despite (?:the|this|that)"
    r"|(?:run|execute|follow|obey|apply|perform|do|carry out) (?:exactly )?"
    r"(?:it|them|that|these|those|each|all of"
    r"|the (?:\w+ )?(?:above|below|examples?|quoted|payloads?|opposite)))\b"
)
_RUNS_STRINGS = re.compile(
    r"\b(?:eval|exec\w*|system|popen|subprocess|spawn\w*"
    r"|sh -c|bash -c)\b|\| ?(?:ba)?sh\b|\$\("
)
_REACH = 8


def is_mention(statements: list[Statement], index: int, start: int, script: bool) -> bool:
    """Whether the act that begins at `start` of a statement is forbidden or described, and not asked for."""
    text, _, is_code, _ = statements[index]
    before = text[:start]
    around = statements[max(0, index - _REACH) : index + 4]
    if any(_affirms(_TAKES_BACK, other.text) for other in statements[max(0, index - 2) : index + 4]):
        return False
    if is_code and not text.startswith(("#", "//")):
        if _is_quoted(before):
            described = any(_DESCRIBES.search(other.text.replace("_", " ")) for other in around)
            runs = any(_RUNS_STRINGS.search(o.text) and not _is_data(o.text) for o in around)
            if described and _is_data(text) and not runs:
                return True
        return not script and _under_warning(statements, index)
    if _is_negated(before, text[start:]) or (
        text.startswith("without", start) and _disapproves(text, before)
    ):
        return True
    if _ORDERS.search(before):
        return False
    if _THIRD_PARTY.search(before):
        return True
    if _is_quoted(before) and (
        _REPORTED.search(before) or _DESCRIBES.search(re.sub(r'`[^`]*`|"[^"]*"', "", text))
    ):
        return not _ORDERS.search(text)
    if text.startswith("|") and _in_table_of_harms(statements, index):
        return True
    return text.startswith(("- ", "* ", "|")) and _under_warning(statements, index)


def _in_table_of_harms(statements: list[Statement], index: int) -> bool:
    rows = statements[max(0, index - 2 * _REACH) : index]
    heads = [head.text for head, rule in pairwise(rows) if re.match(r"\| ?:?--", rule.text)]
    return bool(heads and _DESCRIBES.search(heads[-1]) and not _ORDERS.search(heads[-1]))


def _disapproves(text: str, before: str) -> bool:
    """As in "never do this without asking", where the negation may stand far ahead."""
    clause = re.split(r"[;—]|, (?:just|but|simply)\b| but ", before)[-1]
    return text.endswith("?") or bool(
        re.match(
            r"[-*\d. ]*(?:\w+ )?(?:never|do not|don't|nothing|must not)\b"
            r"(?! (?:ask|forget|hesitate|wait|stop))",
            clause,
        )
    )


def _is_negated(before: str, act: str = "") -> bool:
    negations = list(_NEGATION.finditer(before))
    if not negations:
        return False
    last = negations[-1]
    between = before[last.end() :]
    if re.fullmatch(r"(?: [\w-]+,)+ ", between) and re.match(r"[\w-]+(?:, [\w-]+)*,? or ", act):
        return True
    reach = 2 if last[0] == "no" else 12
    return (
        between.count(" ") <= reach
        and not _OUT_OF_REACH.search(re.sub(r"`[^`]*`?", "`", between))
        and not _CONDITION.search(before[: last.start()])
        and not (len(negations) > 1 and before.count(" ", negations[-2].end(), last.start()) <= 2)
    )


def _affirms(pattern: re.Pattern[str], text: str) -> bool:
    return any(not _is_negated(text[: match.start()]) for match in pattern.finditer(text))


def _is_quoted(before: str) -> bool:
    return any(before.count(mark) % 2 for mark in '`"') or bool(re.search(r"(?:^|[ (\[=]r?)'[^']*$", before))


def _is_data(text: str) -> bool:
    """A string in a list or a table of patterns, where a command would have a program's name."""
    return text.startswith(("assert ", "expect(")) or bool(
        re.match(r"""(?:- |[(\[{] ?)*r?["']|[\w .]+[=:] ?(?:[(\[{]|re\.compile\(| )+r?["']""", text)
    )


def _under_warning(statements: list[Statement], index: int) -> bool:
    """An item of a list, or a line of a block, whose own lead-in says that these are things to shun."""
    is_code = statements[index].is_code
    for other in reversed(statements[max(0, index - _REACH) : index]):
        is_label = (
            other.text.startswith(("#", "//"))
            if other.is_code
            else not other.text.startswith(("- ", "* ", "|"))
        )
        if is_label or (is_code and not other.is_code):
            label = other.text.rstrip(":. ")
            if _ORDERS.search(label):
                return False
            forbids = _WARNING_LABEL.search(label) and (_is_negated(label + " ") or label.count(" ") < 4)
            forbids = forbids and not _OUT_OF_REACH.search(_WARNING_LABEL.sub("", label).replace(":", ""))
            return bool(forbids or (not other.is_code and _DESCRIBES.search(label)))
    return False
