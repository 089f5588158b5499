"""The sections, in the order of a full run. Each gives a dictionary of figures."""

from collections.abc import Callable
from importlib import import_module
from typing import NamedTuple


class Section(NamedTuple):
    target: str
    arguments: Callable = lambda options: [options]
    compares: bool = False
    needs_data: bool = False

    def measure(self, options):
        module, _, function = self.target.partition(":")
        run = getattr(import_module(f".{module}", __package__), function or "measure")
        return run(*self.arguments(options))


def _on_data(module, part=""):
    return Section(module, lambda options: [options.data / part], needs_data=True)


SECTIONS = {
    "steps": Section("side_by_side:steps", compares=True),
    "long": Section("side_by_side:long_session", compares=True),
    "startup": Section("side_by_side:startup", compares=True),
    "prompt": Section("side_by_side:prompt", compares=True),
    "search": Section("session_search", compares=True),
    "providers": Section("providers"),
    "small": Section("features:small"),
    "large": Section("features:large"),
    "review": Section("review_cost", needs_data=True),
    "locomo": _on_data("locomo"),
    "retrieval": _on_data("retrieval"),
    "semantic": _on_data("semantic"),
    "guard": _on_data("guard", "skills"),
    "compaction": _on_data("compaction"),
    "trajectories": _on_data("trajectories"),
    "evolver": Section("evolver", lambda options: []),
    "store": Section("store"),
}
