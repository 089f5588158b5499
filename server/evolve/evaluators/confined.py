"""Scores a candidate in a process of its own, under limits of time and memory."""

import asyncio
import json
import sys
from collections import Counter
from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from ...core.errors import NightdeskError
from ...core.text import one_line
from ..cases import as_text
from ..problem import Score

SPARE_RESULTS = 100
"""How many more rows or matches than expected are fetched; a result with more is cut there."""


class Limits(NamedTuple):
    seconds: float
    """For each case."""
    megabytes: int


class Probe(Protocol):
    @property
    def given(self) -> object:
        """The worker's input."""

    @property
    def description(self) -> str: ...

    def score(self, got: Any) -> float: ...


async def score_confined(job: dict[str, str], cases: Sequence[Probe], limits: Limits) -> list[Score]:
    """Score a candidate in a worker process. One that breaks a limit is unfit, and fails every case."""
    bounds = {"seconds": limits.seconds, "memory": limits.megabytes << 20}
    output, errors = await _run_worker(job | bounds | {"inputs": [case.given for case in cases]})

    def judge() -> list[Score]:
        lines = output.split(b"\n")[:-1]
        if len(lines) < len(cases):
            return [Score(0, f"{cases[len(lines)].description}\n{_breach(errors, limits)}")] * len(cases)
        scores = []
        for case, answer in zip(cases, map(json.loads, lines), strict=True):
            if "error" in answer:
                scores.append(Score(0, f"{case.description}\nError: {answer['error']}"))
            else:
                scores.append(
                    Score(case.score(answer["got"]), f"{case.description}\nGot: {as_text(answer['got'])}")
                )
        return scores

    return await asyncio.to_thread(judge)


def overlap(expected: Sequence[Hashable], got: Sequence[Hashable]) -> float:
    """F1, which gives the search a slope where right or wrong would give it none."""
    total = len(expected) + len(got)
    return 2 * (Counter(expected) & Counter(got)).total() / total if total else 1.0


async def _run_worker(job: dict[str, Any]) -> tuple[bytes, str]:
    pipe, script = asyncio.subprocess.PIPE, Path(__file__).with_name("worker.py")
    worker = await asyncio.create_subprocess_exec(
        sys.executable, "-I", "-S", "-W", "ignore", script, stdin=pipe, stdout=pipe, stderr=pipe
    )
    try:
        output, errors = await worker.communicate(json.dumps(job).encode())
    finally:
        if worker.returncode is None:
            worker.kill()
            await worker.wait()
    return output, errors.decode(errors="replace")


def _breach(errors: str, limits: Limits) -> str:
    if errors.startswith("Timeout"):
        return f"Stopped: it ran for more than {limits.seconds:g} s."
    if "Memory" in errors:
        return f"Stopped: it needs too much memory (the limit is {limits.megabytes} MB)."
    raise NightdeskError(f"The process that tries candidates ended early: {one_line(errors[-300:], 300)}")
