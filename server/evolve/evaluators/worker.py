"""Runs one regex or query on many inputs, as a process of its own. It imports nothing of Nightdesk.

Reads a job as JSON, and prints a line for each input: `{"got": …}` or `{"error": …}`.
"""

import faulthandler
import json
import re
import sqlite3
import sys
from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from typing import Any

_MAX_LINE = 20_000_000


def main() -> None:
    job = json.load(sys.stdin.buffer)
    if sys.platform != "win32":
        import resource

        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_DATA, (job["memory"], job["memory"]))
    run = _query(job) if job["kind"] == "sql" else _regex(job)
    for given in job["inputs"]:
        # A thread in C, so it ends the process whatever that is stuck in, and with no parent left to do it.
        faulthandler.dump_traceback_later(job["seconds"], exit=True)
        try:
            line = json.dumps({"got": run(given)}, default=bytes.hex)
        except MemoryError:
            sys.exit("Memory")
        except Exception as error:
            line = json.dumps({"error": str(error)})
        if len(line) > _MAX_LINE:
            sys.exit("Memory")
        print(line, flush=True)


def _regex(job: dict[str, Any]) -> Callable[[Any], object]:
    def run(given: tuple[str, int]) -> list[str]:
        text, most = given
        pattern = re.compile(job["text"])
        found = islice(pattern.finditer(text), most)
        return [next((group for group in match.groups() if group is not None), match[0]) for match in found]

    return run


def _query(job: dict[str, Any]) -> Callable[[Any], object]:
    connection = sqlite3.connect(f"{job['database']}?mode=ro&immutable=1", uri=True, isolation_level=None)
    connection.executescript(
        f"PRAGMA query_only = ON; PRAGMA temp_store = MEMORY; PRAGMA hard_heap_limit = {job['memory'] // 2}"
    )

    def authorise(action: int, name: str | None, value: str | None, *_: object) -> int:
        # VACUUM INTO attaches too. Full-text tables read pragmas, so only setting one is refused.
        refused = action == sqlite3.SQLITE_ATTACH or (action == sqlite3.SQLITE_PRAGMA and value is not None)
        return sqlite3.SQLITE_DENY if refused else sqlite3.SQLITE_OK

    connection.set_authorizer(authorise)

    def run(given: tuple[dict[str, Any], int]) -> list[Any]:
        parameters, most = given
        cursor = connection.execute(
            job["text"], _AnyCase({name.lower(): value for name, value in parameters.items()})
        )
        if cursor.description is None:
            raise ValueError("this is not a query")
        return cursor.fetchmany(most)

    return run


class _AnyCase(dict[str, Any]):
    def __getitem__(self, name: str) -> Any:
        return super().__getitem__(name.lower())


if __name__ == "__main__":
    main()
