"""Nightdesk and Hermes by turns, in one repository and against one model server."""

import json
import subprocess
import time
from collections import defaultdict
from contextlib import ExitStack, contextmanager

from server.core import ripgrep
from tools.drivers.commands import git

from .harness import workspaces
from .harness.agent import require
from .harness.hermes import Hermes
from .harness.model import LeanModel
from .harness.nightdesk import Nightdesk, build_index
from .harness.timing import medians, milliseconds

_REST_SECONDS = 0.3
"""Lets the work that follows a turn end before the next measurement."""
_WARM_PROMPTS = 5


def steps(options):
    rounds, count = options.size((3, 20), (1, 3))
    samples = _samples()
    with _arena(options) as (root, scratch, start):
        workloads = {
            "read": workspaces.reads(root, count),
            "edit": workspaces.edits(root, count),
            "search": workspaces.searches(root, count),
            "shell": workspaces.commands(count),
        }
        for number in range(rounds):
            with ExitStack() as stack:
                agents = {
                    name: stack.enter_context(start(name, scratch / f"{name}-{number}"))
                    for name in [*_products(options), "auto"]
                }
                for agent in agents.values():
                    agent.turn()
                for kind, workload in workloads.items():
                    for name, agent in agents.items():
                        samples[name][kind] += _play(agent, workload)
                asked = agents["nightdesk"].approvals, agents["auto"].approvals
                require(asked == (2 * count, 0), f"The modes ask and auto asked {asked} times.")
                for name, agent in agents.items():
                    samples[name]["memory"].append(agent.memory_mib())
            for _, arguments in workloads["search"]:
                samples["floor"]["search"].append(
                    _bare(root, ripgrep.executable(), "-n", *arguments.values())
                )
            for _, arguments in workloads["shell"]:
                samples["floor"]["shell"].append(_bare(root, "bash", "-c", arguments["command"]))
        return medians(samples) | {"files": len(git(root, "ls-files").splitlines())}


def long_session(options):
    turns, count = options.size((10, 20), (1, 3))
    samples = _samples()
    with _arena(options) as (root, scratch, start), ExitStack() as stack:
        agents = {name: stack.enter_context(start(name, scratch / name)) for name in _products(options)}
        for agent in agents.values():
            for turn in range(turns):
                agent.turn(workspaces.reads(root, count, turn * count))
        for kind, workload in (("read", workspaces.reads), ("edit", workspaces.edits)):
            for name, agent in agents.items():
                samples[name][kind] += _play(agent, workload(root, count, turns * count))
    return medians(samples) | {"steps": turns * count}


def startup(options):
    samples = _samples()
    with _arena(options) as (_, scratch, start):
        for number in range(1 + options.size(5, 1)):
            for name in _products(options):
                # The first start fills the home, the page cache and the bytecode cache, and is not counted.
                kept = samples[name] if number else defaultdict(list)
                with start(name, scratch / name) as agent:
                    kept["first_request"].append(agent.first_request_ms())
                    for _ in range(_WARM_PROMPTS):
                        time.sleep(_REST_SECONDS)
                        kept["warm_prompt"].append(agent.prompt_ms())
                    kept["memory"].append(agent.memory_mib())
    return medians(samples)


def prompt(options):
    sizes = defaultdict(dict)
    with _arena(options) as (root, scratch, start):
        for skills in (0, 500):
            for name in _products(options):
                home = scratch / f"{name}-{skills}"
                if name == "hermes":
                    workspaces.write_skills(home / ".hermes/skills", skills)
                elif skills:
                    workspaces.write_store(root, skills, skills)
                with start(name, home) as agent:
                    first = agent.turn()[0]
                schemas = json.dumps(first.body["tools"], separators=(",", ":"), ensure_ascii=False)
                text = first.system + schemas + first.last_user
                require(not skills or "mend-" in text, f"{name} did not load the skills.")
                sizes[name] |= {f"tokens_{skills}": len(text.encode()) / 4, "tools": len(first.tools)}
    return sizes


def _products(options):
    return ["nightdesk", "hermes"] if options.hermes else ["nightdesk"]


def _samples():
    return defaultdict(lambda: defaultdict(list))


@contextmanager
def _arena(options):
    root = workspaces.repository(options.work, options.size(3_100, 300))
    with options.scratch() as scratch, LeanModel() as model:

        def start(name, home):
            home.mkdir(exist_ok=True)
            if name == "hermes":
                return Hermes(options.hermes, root, home, model)
            build_index(options.work, root, home)
            approval = "auto" if name == "auto" else "ask"
            return Nightdesk(root, home, model, provider="openai-compatible", approval=approval)

        yield root, scratch, start


def _play(agent, workload):
    time.sleep(_REST_SECONDS)
    times = agent.steps_ms(workload)
    edited = git(agent.root, "diff", "--name-only").split()
    require(len(edited) == sum(name == "edit_file" for name, _ in workload), f"Edited: {edited}")
    workspaces.restore(agent.root)
    return times


def _bare(root, *command):
    return milliseconds(subprocess.run, command, cwd=root, stdin=subprocess.DEVNULL, capture_output=True)
