"""python -m benchmarks.locate DATA CLONES CACHE [--write]

DATA holds locate/tasks.jsonl, and CLONES a full clone of each repository below as `owner+name`. The first run
takes about 15 minutes of CPU and fills CACHE with 15 GB of indexes, which later runs reuse; empty it after a
change to what the index stores. `--write` replaces the shipped weights.
"""

import argparse
import json
from itertools import cycle
from pathlib import Path

import msgspec

from server.workspace.index import weights
from server.workspace.index.query import parse
from server.workspace.index.similar import PastRequest

from .scores import locate, score, summary
from .tasks import Task, build_indexes, commit_tasks, index_of, issue_tasks
from .train import Examples, examples, fit

ISSUES = ("sympy/sympy", "pytest-dev/pytest", "pylint-dev/pylint")
COMMITS = {
    "scrapy/scrapy": 150, "networkx/networkx": 130, "vuejs/core": 130, "tokio-rs/tokio": 130, "cli/cli": 120,
    "rubocop/rubocop": 100,
}  # fmt: skip
EARLIEST_COMMITS = ("vuejs/core", "rubocop/rubocop", "tokio-rs/tokio", "pylint-dev/pylint")
NEVER_FITTED = ("honojs/hono", "caddyserver/caddy", "clap-rs/clap")
SMALL_TALK = Path(__file__).with_name("small_talk.txt").read_text().splitlines()
"""Written by a model. Every other line is for fitting, and the rest for checking."""
_WORDINGS = ("{}", "Can you do this for me? {}", "{}", "Hi, I need a change: {}", "{}, please. Thanks!")


class Study:
    def __init__(self, data: Path, clones: Path, cache: Path) -> None:
        self._clones, self._cache = clones, cache
        self.issues = {repo: issue_tasks(data, repo, self._clone(repo)) for repo in ISSUES}
        self.commits = [commit_tasks(repo, self._clone(repo), count) for repo, count in COMMITS.items()]
        self.commits += [
            commit_tasks(repo, self._clone(repo), 60, earliest=True) for repo in EARLIEST_COMMITS
        ]
        self.unseen = {repo: commit_tasks(repo, self._clone(repo), 100) for repo in NEVER_FITTED}
        for tasks in (*self.issues.values(), *self.commits, *self.unseen.values()):
            build_indexes(cache, self._clone(tasks[0].repo), tasks)

    def examples(self) -> list[tuple[str, Examples]]:
        """Issues count three times, since there are few of them and they are nearest to what users type."""
        weighted = [(task, 3.0) for tasks in self.issues.values() for task in tasks]
        weighted += [(task, 1.0) for tasks in self.commits for task in tasks]
        short = [_first_line(task) for task, _ in weighted if "\n" in task.request]
        for task, wording in zip(short, cycle(_WORDINGS)):
            weighted.append((task._replace(request=wording.format(task.request.strip())), 0.5))
        for tasks in (*self.issues.values(), *self.commits):
            weighted += [(task, 0.5) for task in _small_talk(tasks, SMALL_TALK[::2])]
        return [(task.repo, examples(index_of(self._cache, task), task, weight)) for task, weight in weighted]

    def scores(
        self, tasks: list[Task], fitted: weights.Weights, *, sessions: bool = False, history: bool = True
    ) -> list[dict[str, float]]:
        """With `sessions`, each task is remembered for those after it."""
        scores, past = [], []
        for task in tasks:
            found = locate(index_of(self._cache, task), self._clone(task.repo), task, fitted, past, history)
            scores.append(score(task, found))
            if sessions:
                past.append(PastRequest(frozenset(parse(task.request).message), list(task.changed)))
        return scores

    def _clone(self, repo: str) -> Path:
        return self._clones / repo.replace("/", "+")


def measure(study: Study, made: list[tuple[str, Examples]]) -> dict[str, dict[str, float]]:
    scores: dict[str, list[dict[str, float]]] = {}

    def add(name: str, tasks: list[Task], fitted: weights.Weights, **options: bool) -> None:
        scores.setdefault(name, []).extend(study.scores(tasks, fitted, **options))

    for repo, tasks in study.issues.items():
        fitted = fit([one for source, one in made if source != repo])
        add(repo, tasks, fitted)
        scores.setdefault("issues", []).extend(scores[repo])
        add("issues, with sessions", tasks, fitted, sessions=True)
    fitted = fit([one for _, one in made])
    for repo, tasks in study.unseen.items():
        short = list(map(_first_line, tasks))
        add(repo, short, fitted)
        scores.setdefault("subjects", []).extend(scores[repo])
        add("subjects, with sessions", short, fitted, sessions=True)
        add("subjects, no history", short, fitted, history=False)
        add("subjects, no history, with sessions", short, fitted, history=False, sessions=True)
        add("small talk", _small_talk(tasks, SMALL_TALK[1::2]), fitted)
    by_confidence = sorted(scores["subjects"], key=lambda one: one["confidence"])
    quarter = len(by_confidence) // 4
    scores["subjects, least sure"], scores["subjects, surest"] = (
        by_confidence[:quarter],
        by_confidence[-quarter:],
    )
    return {name: summary(scores[name]) for name in sorted(scores)}


def _first_line(task: Task) -> Task:
    return task._replace(request=task.request.partition("\n")[0])


def _small_talk(tasks: list[Task], lines: list[str]) -> list[Task]:
    at = [tasks[number * len(tasks) // len(lines)] for number in range(len(lines))]
    return [task._replace(request=line, changed={}, tests=()) for task, line in zip(at, lines, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    for name in ("data", "clones", "cache"):
        parser.add_argument(name, type=lambda given: Path(given).absolute())
    parser.add_argument("--write", action="store_true")
    given = parser.parse_args()
    study = Study(given.data, given.clones, given.cache)
    made = study.examples()
    if given.write:
        encoded = msgspec.json.encode(fit([one for _, one in made]))
        Path(weights.__file__).with_suffix(".json").write_bytes(encoded + b"\n")
    for name, figures in measure(study, made).items():
        print(name, json.dumps(figures))


if __name__ == "__main__":
    main()
