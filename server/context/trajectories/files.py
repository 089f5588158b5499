"""Trajectory files: which to read, and their output, written a line at a time."""

import random
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from ...core.errors import NightdeskError

_SUFFIXES = (".jsonl", ".ndjson")


def pair_files(source: Path, output: Path) -> list[tuple[Path, Path]]:
    """Each input file and where its runs go. A folder is mirrored."""
    if source.is_file():
        output = output / source.name if output.is_dir() else output
        if output.exists() and output.samefile(source):
            raise NightdeskError(f"The output is the input, {source}. Choose another path.")
        return [(source, output)]
    if not source.is_dir():
        raise NightdeskError(f"{source} is neither a file nor a folder.")
    if output.is_file() or (output.suffix.lower() in _SUFFIXES and not output.is_dir()):
        raise NightdeskError(f"The input is a folder, so the output must be one too, not {output}.")
    found = sorted(p for p in source.rglob("*") if p.suffix.lower() in _SUFFIXES and p.is_file())
    pairs = [(path, output / path.relative_to(source)) for path in found]
    if not pairs:
        raise NightdeskError(f"{source} holds no .jsonl file.")
    if any(target.resolve().is_relative_to(source.resolve()) for _, target in pairs):
        raise NightdeskError(f"The output would land inside the input, {source}. Choose another folder.")
    return pairs


def sample(wanted: int, total: int, seed: int) -> Iterator[bool]:
    """Whether to take each of `total` items, so that exactly `wanted` are taken."""
    generator = random.Random(seed)
    for left in range(total, 0, -1):
        taken = generator.random() * left < wanted
        wanted -= taken
        yield taken


class OutputFile:
    """A file that takes its name only once it is complete. Till then, an older one is left alone."""

    def __init__(self, path: Path) -> None:
        if path.exists() and not path.is_file():
            raise NightdeskError(f"The output {path} is not a regular file.")
        self.path = path
        self._file: BinaryIO | None = None
        self._partial = path.with_name(f"{path.name}.partial")

    def write(self, line: bytes) -> None:
        file = self._open()
        file.write(line + b"\n")
        file.flush()

    def finish(self, *, keep_empty: bool = True) -> None:
        if self._file or keep_empty:
            self._open().close()
            self._partial.replace(self.path)
        else:
            self.path.unlink(missing_ok=True)

    def close(self) -> None:
        if self._file:
            self._file.close()

    def _open(self) -> BinaryIO:
        if not self._file:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._file = self._partial.open("wb")
        return self._file
