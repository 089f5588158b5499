"""Scores a regular expression by whether it matches, or by what it extracts."""

import json
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ...core.errors import NightdeskError
from ...core.text import one_line
from ..cases import Row, as_text
from ..problem import Evaluator, Score
from .confined import SPARE_RESULTS, Limits, overlap, score_confined

PURPOSE = (
    "The text is a regular expression for Python's `re`, with no quotes or slashes around it. It is "
    "searched for anywhere in the input, so anchor it to match the whole. What it extracts is its first "
    "group that matched, or else the whole match."
)
_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


class RegexCase(NamedTuple):
    input: str
    expected: bool | str | list[str]
    """Whether there is a match, the first match, or all of them."""

    @property
    def given(self) -> tuple[str, int]:
        return self.input, len(self.expected) + SPARE_RESULTS if isinstance(self.expected, list) else 1

    @property
    def description(self) -> str:
        if isinstance(self.expected, bool):
            wanted = "a match" if self.expected else "no match"
        else:
            wanted = as_text(self.expected if isinstance(self.expected, list) else [self.expected])
        return f"Input: {json.dumps(self.input, ensure_ascii=False)}\nExpected: {wanted}"

    def score(self, got: list[str]) -> float:
        if isinstance(self.expected, bool):
            return bool(got) == self.expected
        return overlap(self.expected if isinstance(self.expected, list) else [self.expected], got)


def regex_reader(rows: Sequence[Row]) -> Callable[[Row], RegexCase]:
    """Build a reader of rows. Words count as booleans if the whole column is such, as in a spreadsheet."""
    truths_only = all(_word(row) in _TRUTHS for row in rows)

    def read(row: Row) -> RegexCase:
        text, expected = as_text(row["input"]), row["expected"]
        if isinstance(expected, list):
            return RegexCase(text, [as_text(item) for item in expected])
        if truths_only or isinstance(expected, bool):
            return RegexCase(text, _TRUTHS[_word(row)])
        wanted = as_text(expected)
        if wanted not in text:
            raise NightdeskError(
                f"No regex can extract {one_line(wanted)!r} from {one_line(text)!r}. `expected` must be "
                "true or false in every case, or else a part of the input (empty for no match)."
            )
        return RegexCase(text, wanted or False)

    return read


def regex_evaluator(limits: Limits) -> Evaluator[RegexCase]:
    async def evaluate(text: str, cases: Sequence[RegexCase]) -> list[Score]:
        return await score_confined({"kind": "regex", "text": text.strip("\n")}, cases, limits)

    return evaluate


def _word(row: Row) -> str:
    return as_text(row["expected"]).strip().lower()
