"""The sections, in the order of a full run. Each gives a dictionary of figures."""

from collections.abc import Callable
from importlib import import_module
from typing import NamedTuple


class Section(NamedTuple):
    target: str
    arguments: Callable = lambda options: [options]
    compares: bool = False
    """It runs other agents, and so gets no network."""
    data: str = ""
    """The part of the data folder that it cannot do without."""
    timed: bool = True
    """Otherwise it may share the machine with another section."""

    def measure(self, options):
        module, _, function = self.target.partition(":")
        run = getattr(import_module(f".{module}", __package__), function or "measure")
        return run(*self.arguments(options))


def _data(options):
    return [options.data]


SECTIONS = {
    "rivals": Section("rivals", compares=True),
    "checkpoints": Section("checkpoints"),
    "chat": Section("chat_start"),
    "steps": Section("side_by_side:steps", compares=True),
    "long": Section("side_by_side:long_session", compares=True),
    "startup": Section("side_by_side:startup", compares=True),
    "prompt": Section("side_by_side:prompt", compares=True),
    "search": Section("session_search", compares=True),
    "providers": Section("providers"),
    "small": Section("features:small"),
    "large": Section("features:large"),
    "retrieval": Section("retrieval", _data, data="skill-retrieval"),
    "guard": Section("guard", _data, data="skills"),
    "sharing": Section("sharing"),
    "semantic": Section("semantic", _data, data="locomo", timed=False),
    "review": Section("review_cost", data="trajectories", timed=False),
    "compaction": Section("compaction", _data, data="trajectories", timed=False),
    "trajectories": Section("trajectories", _data, data="trajectories", timed=False),
    "store": Section("store", timed=False),
    "anchors": Section(
        "anchors", lambda options: [options.data / "releases", 0], data="releases", timed=False
    ),
    "evolver": Section("evolver", lambda options: [], timed=False),
    "locomo": Section("locomo", lambda options: [options.data / "locomo"], data="locomo", timed=False),
    "other-locomo": Section(
        "locomo", lambda options: [options.data / "other-locomo"], data="other-locomo", timed=False
    ),
}
