"""How much of a repository's later work the kinds of change that `learn` finds would have covered.

    python -m benchmarks.kinds REPOSITORY… [--show]

History is cut 200 commits before its end. The kinds come from before the cut, and are judged after it.
"""

import argparse
import os
import posixpath
from collections import Counter
from pathlib import Path

from server.core.git import git
from server.workspace.history.commits import MOST_COMMITS, files_at, read_changes
from server.workspace.history.kinds import MOST_KINDS, covers, find_kinds, series_of
from server.workspace.index.sources import is_source

LATER = 200
CRUDE_COMMITS = 1_000


def cut_of(root):
    """The newest commit of the main line that has `LATER` commits after it."""
    for commit in git(root, "rev-list", "--first-parent", f"-{2 * LATER}", "HEAD").decode().split():
        if int(git(root, "rev-list", "--count", "--no-merges", f"{commit}..HEAD")) >= LATER:
            return commit
    raise SystemExit(f"{root} has too short a history.")


def crude(changes, key):
    """The commonest sets of changed files, or of their folders."""
    sets = Counter(tuple(sorted({*map(key, change.sources)})) for change in changes[:CRUDE_COMMITS])
    return [places for places, _ in sets.most_common(MOST_KINDS)]


def judge(kinds, later, files):
    """The share covered, the share covered whole, and how many files the narrowest covering kind leaves."""
    sources = [path for path in files if is_source(path)]
    size = {places: sum(p in places or series_of(p) in places for p in sources) for places in kinds}
    hits = sorted(min(fit) for c in later if (fit := [size[places] for places in kinds if covers(places, c)]))
    whole = sum(any(all(p in k or series_of(p) in k for p in c.sources) for k in kinds) for c in later)
    mean = sum(hits) / max(1, len(hits))
    return f"{len(hits) / len(later):4.0%} covered, {whole / len(later):4.0%} whole, {mean:5.1f} files a kind"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", nargs="+", type=Path)
    parser.add_argument("--commits", type=int, default=MOST_COMMITS, help="how many to mine")
    parser.add_argument("--show", action="store_true", help="list the kinds")
    options = parser.parse_args()
    for root in options.repositories:
        cut, began = cut_of(root), sum(os.times()[:4])
        changes, files = read_changes(root, cut, options.commits), files_at(root, cut)
        kinds = [kind.places for kind in find_kinds(changes, files)]
        seconds = sum(os.times()[:4]) - began
        later = read_changes(root, f"{cut}..HEAD")
        print(f"{root}: cut at {cut[:10]}, {len(later)} later source changes, {seconds:.1f} s of CPU")
        named = [places for places in kinds if "*" not in posixpath.basename(places[0])]
        for name, found in (
            (f"{len(kinds)} mined kinds", kinds),
            (f"the {len(named)} that name files", named),
            ("crude, by files", crude(changes, str)),
            ("crude, by folders", crude(changes, series_of)),
        ):
            print(f"  {name:24}{judge(found, later, files)}")
        for places in kinds if options.show else ():
            print("   ", *places)


if __name__ == "__main__":
    main()
