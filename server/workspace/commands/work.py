"""Tells a command that does work from one that only looks, prints or prepares."""

import re
from typing import Literal

from ...core.shell_syntax import Command, parse

Effect = Literal["work", "idle", "unvouched"]

_PRINTS = re.compile(r"echo|printf|yes|true|false|:|eval|trap|exit|return|exec|logger")
_LOOKS = re.compile(
    r"cat|tac|nl|head|tail|less|more|bat|ls|dir|tree|pwd|cd|pushd|popd|[efz]?grep|rg|ag|fd|find|wc|sort|uniq"
    r"|cut|tr|tee|rev|column|g?awk|sed|jq|stat|file|du|df|which|type|whereis|whoami|id|uname|hostname|date|ps"
    r"|printenv|sleep|wait|seq|expr|basename|dirname|realpath|readlink|od|xxd|hexdump|strings|diff|cmp|man|help"
    r"|export|set|unset|shopt|ulimit|umask|read|local|declare|source|\.|break|continue|shift|test|\["
)
_GIT_LOOKS = {"status", "log", "diff", "show", "grep", "blame", "ls-files", "rev-parse", "cat-file"}
_WRAPPERS = re.compile(r"env|command|builtin|sudo|nice|timeout|stdbuf|xargs|busybox|nohup|time")
_WRAPPER_ARGUMENT = re.compile(r"-.*|\w+=.*|[\d.]+[smhd]?|\{\}", re.S)
_SHELLS = {"sh", "bash", "dash", "zsh", "ksh"}
_DETACHES = {"setsid", "disown", "tmux", "screen"}
_INLINE_PRINT = re.compile(
    r"""\s*(pass\b|#|//|(print|console\.log|puts|echo|say)?[( ]*(['"])[^\n]*\3[); ]*$)"""
)


def effect(command: Command) -> Effect:
    """`unvouched`: its success says nothing of its text, as with `echo` or `sh -c 'make || true'`."""
    words = [word.text for word in command.words]
    while words and _WRAPPERS.fullmatch(_program(words[0])):
        if words[:2] == ["command", "-v"]:
            return "idle"
        del words[0]
        while words and _WRAPPER_ARGUMENT.fullmatch(words[0]):
            del words[: 2 if re.fullmatch(r"-[ugsknCI]", words[0]) else 1]
    if not words:
        return "idle"
    program, arguments = _program(words[0]), words[1:]
    if _PRINTS.fullmatch(program) or program in _DETACHES or program.startswith(("$", "`")):
        return "unvouched"
    for index, option in enumerate(arguments[:-1]):
        if re.fullmatch(r"-[a-z]*[ce]", option):
            code = arguments[index + 1]
            if _program(words[index]) in _SHELLS or (program in _SHELLS and option.endswith("c")):
                return _effect_of_script(code)
            if _INLINE_PRINT.match(code):
                return "unvouched"
    if program == "sed" and any(re.match(r"-[a-zA-Z]*i|--in-place", argument) for argument in arguments):
        return "work"
    if program == "git":
        verbs = (
            w for before, w in zip(words, arguments, strict=False) if w[:1] != "-" and before.lower() != "-c"
        )
        if next(verbs, "") in _GIT_LOOKS:
            return "idle"
    return "idle" if _LOOKS.fullmatch(program) or {"--help", "--version"} & {*arguments} else "work"


def _effect_of_script(code: str) -> Effect:
    script = parse(code)
    if not script or script.operators - {"&&"} or re.search(r"[#`]|[$<]\(|<<", code):
        return "unvouched"
    effects = set(map(effect, script.commands))
    return "work" if "work" in effects and "unvouched" not in effects else "unvouched"


def _program(word: str) -> str:
    """A script of the project's own, such as `./test`, is not the system's command of that name."""
    return re.sub(r"^(/usr)?(/local)?/s?bin/", "", word)
