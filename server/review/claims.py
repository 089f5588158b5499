"""What a lesson's text says that code can check: its commands, and its prohibitions."""

import re
import shutil
from collections.abc import Collection, Iterator
from typing import Literal, NamedTuple

from ..skills.anchors.mentions import lines_of
from .runs import Words, words_of

SPAN = re.compile(r"`([^`\n]+)`")
_SENTENCE = re.compile(r"(?:`[^`\n]*`|[^.!?;\n]|[.!?;](?=\S))+")
_SHELL_BLOCK = re.compile(r"^[ \t]*(```|~~~)(?:sh|bash|shell|zsh|console)\n(.*?)^[ \t]*\1", re.M | re.S)
_PROGRAM = re.compile(r"[a-z][\w.+-]*|[\w.-]*(/[\w.-]+)+")
_INVITES = re.compile(r"\b(re-?)?(run|execute)\W*$", re.I)
_SUGGESTS = re.compile(r"\b(run|execute|use|call|try|with|via)\W*$", re.I)
_WARNS = re.compile(
    r"(\b(never|(?<!why )not|avoid|instead of|in place of|rather than|unlike)|n['’]t)( ever)?"
    r"( (use|run|call|try|using|running))?( (plain|bare|the|a))?\W*$",
    re.I,
)
_FAILS = re.compile(
    r"\W*((alone|itself|here|always|only|just|currently) )?(fails|failed|hangs|crashes|errors|times out"
    r"|finds no|(will|would) (fail|hang|crash)|is (broken|missing|not installed)"
    r"|(does not|doesn['’]t|will not) work)\b",
    re.I,
)
_GOES_WRONG = re.compile(
    r"\W*(\w+ ){0,2}(exits? (with )?((status|code) )?([1-9]|non-?zero)|dies|aborts|breaks|cannot|can['’]t"
    r"|(gives|raises|throws|ends (in|with)|stops with) (an? )?`?(\w*(error|exception)|traceback))",
    re.I,
)
_CONDITION = re.compile(r"\b(if|when|unless|until|without|before|after|on|in|from|outside)\b", re.I)
_UNFIT = r"(broken|unusable|unreliable|useless|buggy|deprecated|obsolete|forbidden|banned|not allowed)"
_BAN = re.compile(
    r"\bnever(,? ever)? (use|run|call|try|works|be (used|run|called))\b|(\bnot|n['’]t) ever\b"
    rf"|(\bis|\bare|\bseems?|['’]s) (\w+ly |still |now )?{_UNFIT}"
    r"|\b(stay|keep) away\b|\bstop (using|running)\b"
    r"|(?P<mild>(\bnot|n['’]t) (use|work|function|be (used|run)|run (X|the)(?!.* (without|before|until)))\b"
    r"|\bavoid (using\b|running\b|X\b|\S+$))",
    re.I,
)
_NEGATION = re.compile(
    r"(\b(never|not|no|cannot|avoid|stop|instead of|rather than|away|dont)\b|n['’]t\b)"
    rf"(?! (know|sure|understand|idea|see|remember|forget|worry|mind)\b)|\b{_UNFIT}",
    re.I,
)
_OF_WHAT_CAME_BEFORE = re.compile(
    rf"{_UNFIT}|\S+( \w+)? (work\w*|function|be|used|allowed|supported|it|that|them|this)\b", re.I
)
_TURNS_TO_ADVICE = re.compile(
    r"(,| [-–—]+|:| but| and| so) (just |always |we |please )*(use|run|prefer)\b", re.I
)


class NamedCommand(NamedTuple):
    words: Words
    stance: Literal["recommends", "warns", "fails"]
    """`fails` says so outright. `warns` advises against it, or says that it fails under some condition."""
    text: str
    """As written, with the rest of its command line."""


def commands_in(text: str, programs: Collection[str]) -> list[NamedCommand]:
    """The commands in backticks and code blocks. `programs` are those that have been run here."""
    found: list[NamedCommand] = []
    shell = {line.strip() for block in _SHELL_BLOCK.finditer(text) for line in block[2].splitlines()}
    for _, line, is_code in lines_of(text.replace("\\\n", " ")):
        if is_code or line.lstrip().startswith("$ "):
            code = line.strip().removeprefix("$ ")
            is_certain = line.strip() in shell or code != line.strip()
            found += (NamedCommand(w, "recommends", code) for w in _commands(code, programs, is_certain))
            continue
        for sentence in _SENTENCE.findall(line):
            for span in SPAN.finditer(sentence):
                before, after = sentence[: span.start()], sentence[span.end() :]
                is_run = span[1].removeprefix("./") in programs and _SUGGESTS.search(before)
                for words in _commands(span[1], programs, bool(is_run or _INVITES.search(before))):
                    found.append(NamedCommand(words, _stance(before, after), span[1]))
    return list(dict.fromkeys(found))


def sentences_in(text: str) -> list[str]:
    """The sentences outside code blocks."""
    lines = (line for _, line, is_code in lines_of(text) if not is_code)
    return [found.strip() for line in lines for found in _SENTENCE.findall(line) if found.strip()]


def ban_in(sentence: str) -> Literal["", "mild", "absolute"]:
    """Whether it says "never use X" or "X is broken"; `mild` for "do not use X" or "X does not work"."""
    bans = list(_BAN.finditer(SPAN.sub("X", sentence)))
    return "" if not bans else "mild" if all(ban["mild"] for ban in bans) else "absolute"


def objections_in(text: str) -> Iterator[str]:
    """What each negative sentence speaks against: in "use pnpm, not yarn", only yarn."""
    for sentence in sentences_in(text):
        for found in _NEGATION.finditer(sentence):
            rest = _TURNS_TO_ADVICE.split(sentence[found.start() :])[0]
            yield sentence[: found.start()] + rest if _OF_WHAT_CAME_BEFORE.match(rest) else rest


def _stance(before: str, after: str) -> Literal["recommends", "warns", "fails"]:
    if _FAILS.match(after):
        return "warns" if _CONDITION.search(SPAN.sub("", before + after)) else "fails"
    goes_wrong = _GOES_WRONG.match(after) and not _SUGGESTS.search(before)
    return "warns" if goes_wrong or _WARNS.search(before) else "recommends"


def _commands(code: str, programs: Collection[str], is_certain: bool) -> Iterator[Words]:
    """Backticks also hold names, code and error messages, so a command must look like one."""
    for words in words_of(code):
        program, *arguments = words
        if not _PROGRAM.fullmatch(program) or arguments[:1] in (["="], [":="], ["+="]):
            continue
        has_option = any(re.match(r"--?[a-z]", word) for word in arguments)
        is_program = "/" in program or (program != "import" and shutil.which(program))
        if (
            is_certain
            or code.startswith("./")
            or (arguments and (program in programs or is_program or has_option))
        ):
            yield words
