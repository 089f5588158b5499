"""What a section is given."""

import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Options:
    work: Path
    hermes: Path | None
    data: Path | None
    quick: bool
    rivals: Path | None = None
    baseline: Path | None = None

    def size(self, full, quick):
        return quick if self.quick else full

    @contextmanager
    def scratch(self):
        with tempfile.TemporaryDirectory(
            prefix="scratch-", dir=self.work, ignore_cleanup_errors=True
        ) as folder:
            yield Path(folder)
