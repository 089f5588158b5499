"""What the user has allowed for good. The file is private, so a workspace cannot bring its own."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from ...core.errors import NightdeskError
from ...core.files import write_atomically
from ...core.places import Places
from ...core.shape import Shape

_VERSION = 1


class AllowRule(Shape):
    id: str
    kind: str
    """That of the approval: `command`, `tool`, `fetch` or `save`; or `mcp`, for an adopted `.mcp.json`."""
    rule: str
    """What it covers, in the words that the user agreed to."""


class StoredRules(msgspec.Struct):
    version: int = _VERSION
    allow: dict[str, list[str]] = {}
    """By kind of approval."""


class AllowRules:
    def __init__(self, places: Places) -> None:
        self._places = places

    def allows(self, kind: str, rules: Iterable[str]) -> bool:
        """Whether any of `rules` is kept. A file that cannot be read allows nothing."""
        try:
            return not set(rules).isdisjoint(self._read().allow.get(kind, []))
        except NightdeskError:
            return False

    def all(self) -> list[AllowRule]:
        return [
            AllowRule(hashlib.sha256(f"{kind} {rule}".encode()).hexdigest()[:8], kind, rule)
            for kind, rules in sorted(self._read().allow.items())
            for rule in rules
        ]

    def add(self, kind: str, rule: str) -> None:
        with self._changing() as allow:
            allow[kind] = sorted({*allow.get(kind, []), rule})

    def remove(self, rule: AllowRule) -> None:
        with self._changing() as allow:
            allow[rule.kind] = [kept for kept in allow.get(rule.kind, []) if kept != rule.rule]

    @contextmanager
    def _changing(self) -> Iterator[dict[str, list[str]]]:
        from filelock import FileLock

        with FileLock(self._places.create_private() / "approvals.lock", timeout=5):
            stored = self._read()
            yield stored.allow
            write_atomically(self._file(), msgspec.json.format(msgspec.json.encode(stored)) + b"\n")

    def _file(self) -> Path:
        return self._places.private / "approvals.json"

    def _read(self) -> StoredRules:
        try:
            fields = msgspec.json.decode(self._file().read_text(encoding="utf-8-sig"), type=dict)
            if fields.get("version") != _VERSION:
                raise NightdeskError(f"{self._file()} was written by another version of Nightdesk.")
            return msgspec.convert(fields, StoredRules)
        except FileNotFoundError:
            return StoredRules()
        except (OSError, ValueError, msgspec.DecodeError) as error:
            raise NightdeskError(f"{self._file()} cannot be read: {error}.") from error
