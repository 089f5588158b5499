"""Takes files of runs through `fit`: several at once, in order, and never more than those in memory."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from msgspec import field

from ...core.errors import ModelError, NightdeskError
from ...core.events import Notice, Progress, Sink
from ...core.json_lines import read_lines
from ...core.messages import Usage
from ...core.shape import Shape
from .files import OutputFile, sample
from .fit import Fitted
from .runs import BadRunError

_LONGEST_LINE_MB = 64
_LISTED_PROBLEMS = 1_000
_FAILURES_IN_A_ROW = 5


class TrajectoryProblem(Shape):
    file: str
    line: int
    message: str


class CompressionReport(Shape):
    runs: int = 0
    sampled: int = 0
    compressed: int = 0
    unchanged: int = 0
    rejected: int = 0
    tokens_before: int = 0
    """Of the runs that were written."""
    tokens_after: int = 0
    model_calls: int = 0
    usage: Usage = field(default_factory=Usage)
    problems: list[TrajectoryProblem] = field(default_factory=list)
    """The first thousand. Every one is also sent as a notice."""


class _Line(NamedTuple):
    """Number 0 marks the end of a file."""

    source: Path
    output: OutputFile
    rejects: OutputFile
    number: int = 0
    text: bytes = b""


class Batch:
    def __init__(self, fit: Callable[[bytes], Awaitable[Fitted]], emit: Sink, concurrency: int) -> None:
        self._fit, self._emit, self._concurrency = fit, emit, concurrency
        self._report = CompressionReport()
        self._failures = 0

    async def run(self, files: list[tuple[Path, Path]], percent: float, seed: int) -> CompressionReport:
        report = self._report
        every = (1 for path, _ in files for _ in read_lines(path, _LONGEST_LINE_MB))
        report.runs = await asyncio.to_thread(lambda: sum(every))
        if not report.runs:
            raise NightdeskError("The input holds no runs.")
        report.sampled = max(1, round(report.runs * percent / 100))
        lines = _lines(files, sample(report.sampled, report.runs, seed))
        waiting: deque[tuple[_Line, asyncio.Future[Fitted] | None]] = deque()
        line = None
        try:
            while True:
                while sum(bool(task) for _, task in waiting) < self._concurrency and (
                    new := await asyncio.to_thread(lambda: next(lines, None))
                ):
                    waiting.append((new, asyncio.ensure_future(self._fit(new.text)) if new.number else None))
                if not waiting:
                    return report
                line, task = waiting.popleft()
                await (self._settle(line, task) if task else asyncio.to_thread(_finish, line))
        except NightdeskError:
            # What is under way has been paid for, so let it be remembered.
            await asyncio.gather(*(task for _, task in waiting if task), return_exceptions=True)
            raise
        finally:
            left = [task for _, task in waiting if task]
            for task in left:
                task.cancel()
            if line:
                line.output.close()
                line.rejects.close()
            await asyncio.gather(*left, return_exceptions=True)

    async def _settle(self, line: _Line, task: Awaitable[Fitted]) -> None:
        report = self._report
        try:
            fitted = await task
        except BadRunError as error:
            await self._reject(line, str(error))
        except ModelError as error:
            self._failures += 1
            if self._failures == _FAILURES_IN_A_ROW:
                raise
            await self._reject(line, f"It could not be summarised. {error}")
        else:
            await asyncio.to_thread(line.output.write, fitted.line)
            report.tokens_before += fitted.tokens_before
            report.tokens_after += fitted.tokens_after
            if fitted.line is line.text:
                report.unchanged += 1
            else:
                report.compressed += 1
                self._failures = 0
        done = report.compressed + report.unchanged + report.rejected
        if done * 100 // report.sampled > (done - 1) * 100 // report.sampled:
            message = f"{done:,} of {report.sampled:,} runs"
            self._emit(Progress(operation="compress", message=message, fraction=done / report.sampled))

    async def _reject(self, line: _Line, message: str) -> None:
        await asyncio.to_thread(line.rejects.write, line.text)
        self._report.rejected += 1
        self._emit(Notice(message=f"{line.source}, line {line.number}: {message}"))
        if len(self._report.problems) < _LISTED_PROBLEMS:
            problem = TrajectoryProblem(file=str(line.source), line=line.number, message=message)
            self._report.problems.append(problem)


def _lines(files: list[tuple[Path, Path]], taken: Iterator[bool]) -> Iterator[_Line]:
    for source, target in files:
        end = _Line(source, OutputFile(target), OutputFile(target.with_name(f"{target.name}.rejected")))
        for number, text in read_lines(source, _LONGEST_LINE_MB):
            if (take := next(taken, None)) is None:
                raise NightdeskError(f"{source} grew while it was being read.")
            if take:
                yield end._replace(number=number, text=text)
        yield end


def _finish(end: _Line) -> None:
    end.output.finish()
    end.rejects.finish(keep_empty=False)
