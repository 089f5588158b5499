"""Scores a system prompt by the model's answers."""

import asyncio
import re
from typing import Literal

from ...core.ports import Writer
from ..cases import Row, as_text
from ..problem import Evaluator, Score, per_case

Match = Literal["exact", "contains"]
_RULES: dict[Match, str] = {
    "exact": "be the expected text and nothing else",
    "contains": "contain the expected text",
}


def prompt_case(row: Row) -> Row:
    return {name: as_text(row[name]) for name in ("input", "expected")}


def prompt_purpose(match: Match) -> str:
    return (
        "The text is a system prompt. A model gets it with a case's input as the user's message, and its "
        f"reply must {_RULES[match]}."
    )


def prompt_evaluator(writer: Writer, match: Match, seconds: float, concurrency: int) -> Evaluator[Row]:
    async def score(text: str, case: Row) -> Score:
        given, expected = case["input"], case["expected"]
        described = f"Input: {given}\nExpected: {expected}"
        try:
            reply = await asyncio.wait_for(writer.write(text, given), seconds)
        except TimeoutError:
            return Score(0, f"{described}\nNo reply within {seconds:g} s.")
        return Score(_agrees(_plain(reply), _plain(expected), match), f"{described}\nReply: {reply}")

    return per_case(score, concurrency)


def _plain(text: str) -> str:
    return " ".join(text.casefold().split()).removesuffix(".")


def _agrees(reply: str, expected: str, match: Match) -> bool:
    if match == "exact" or not expected:
        return reply == expected
    # Whole words, or "valid" would be found in "invalid", and 4 in 42.
    return re.search(rf"(?<![a-z0-9]){re.escape(expected)}(?![a-z0-9])", reply) is not None
