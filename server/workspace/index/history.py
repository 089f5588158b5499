"""Keeps the index's commits the same as the latest ones that lead to HEAD."""

import sqlite3
from collections.abc import Iterator
from pathlib import Path

from ...core.git import git
from ...core.words import query_terms
from ...guard.secrets.files import is_secret_file
from .keys import Field, key
from .store import Postings

MAX_COMMITS = 6_000
MESSAGE_TERMS = 30
SWEEPING = 30
"""A commit that changes more files than this says nothing about any of them."""
_BATCH = 1_000


def update_history(db: sqlite3.Connection, root: Path) -> list[str]:
    """Gives the commits' hashes, newest first."""
    listing = git(root, "rev-list", "--no-merges", f"--max-count={MAX_COMMITS}", "HEAD", "--", check=False)
    wanted = listing.decode().split()
    stored = dict(db.execute("SELECT hash, id FROM commits"))
    postings = Postings(db, "commit_postings")
    for gone in stored.keys() - set(wanted):
        (keys,) = db.execute("DELETE FROM commits WHERE id = ? RETURNING keys", (stored[gone],)).fetchone()
        postings.remove(stored[gone], keys)
    number = max(stored.values(), default=0)
    for commit, message, changed in _read(root, [commit for commit in wanted[::-1] if commit not in stored]):
        number += 1
        paths = [path for path in changed if not is_secret_file(path)] if len(changed) <= SWEEPING else []
        terms = message_keys(message) if paths else []
        keys = postings.add(number, dict.fromkeys([*terms, *(key(Field.PATH, path) for path in paths)], 1))
        row = (number, commit, "\n".join(paths), len(terms), keys)
        db.execute("INSERT INTO commits VALUES (?, ?, ?, ?, ?)", row)
    postings.flush()
    return wanted


def message_keys(message: str) -> list[int]:
    """The first terms of a commit's message or of a request, which say what it is about."""
    return [key(Field.TEXT, term) for term in query_terms(message[:1_000])[:MESSAGE_TERMS]]


def _read(root: Path, commits: list[str]) -> Iterator[tuple[str, str, list[str]]]:
    options = ("--no-walk=unsorted", "--stdin", "--name-only", "--no-renames", "--relative", "--no-notes")
    for at in range(0, len(commits), _BATCH):
        asked = "\n".join(commits[at : at + _BATCH]).encode()
        output = git(root, "log", *options, "--format=%x00%H%x00%B%x00", stdin=asked, check=False)
        fields = output.decode(errors="replace").split("\0")[1:]
        for commit, message, names in zip(fields[::3], fields[1::3], fields[2::3], strict=False):
            yield commit, message, list(filter(None, names.split("\n")))
