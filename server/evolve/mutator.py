"""Has a model propose a variant."""

import re

from ..core.ports import Writer
from ..core.text import clip, fenced
from .problem import Brief, Mutation, Mutator

_SYSTEM = """\
You improve a text step by step. You get its purpose, its current version, some cases that it fails, and \
what was tried before. Find the cause that the failures share, and make one change that removes it.
The result is judged on other cases, which you never see: special-casing the ones shown gains nothing.
Reply with one sentence that says what you changed, then the whole new version in one fenced block. \
If it contains backticks, make the fence longer than any run of them."""
_OPENING = re.compile(r"^(`{3,})[^`\n]*\n", re.MULTILINE)


def model_mutator(writer: Writer, purpose: str) -> Mutator:
    """Build a mutator that asks a model. `purpose` says what the text is, and what makes it good."""

    async def mutate(brief: Brief) -> Mutation:
        mutation = _parse(await writer.write(_SYSTEM, _prompt(purpose, brief, writer.window)))
        ending = "\n" if mutation.text and brief.parent.endswith("\n") else ""
        return Mutation(mutation.text + ending, mutation.summary)

    return mutate


def _prompt(purpose: str, brief: Brief, window: int) -> str:
    parts = [f"# Purpose\n{purpose}", f"# Current version\n{_fenced(brief.parent)}"]
    for failure in brief.failures:
        feedback = clip(failure.feedback, window // len(brief.failures))
        parts.append(f"# A failure (score {failure.value:.2f} of 1)\n{_fenced(feedback)}")
    if not brief.failures:
        parts.append("It passes every case that you may see, but not all the others. Make it more general.")
    if brief.tried:
        parts.append("# Tried before\n" + "\n".join(f"- {line}" for line in brief.tried))
    return "\n\n".join(parts)


def _fenced(text: str) -> str:
    return fenced(text.removesuffix("\n"))


def _parse(reply: str) -> Mutation:
    """Take the last outermost block. A fence that names a language opens a block, also inside another."""
    lines = reply.replace("\r\n", "\n").split("\n")
    opened: list[tuple[int, int]] = []
    block = None
    for number, line in enumerate(lines):
        if not (match := _OPENING.match(f"{line}\n")) or (opened and len(match[1]) < opened[0][1]):
            continue
        if not opened or line.strip("` "):
            opened.append((number, len(match[1])))
        elif start := opened.pop():
            block = block if opened else (start[0], number)
    # An unclosed block is a reply that was cut off.
    if opened or not block:
        return Mutation("", "the reply held no complete fenced block")
    before = "\n".join(lines[: block[0]]).split("```")[0].strip()
    return Mutation("\n".join(lines[block[0] + 1 : block[1]]), before or "\n".join(lines[block[1] + 1 :]))
