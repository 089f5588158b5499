"""`nightdesk trial`, and the options that it shares with `evolve`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from ...core.budget import spending
from ...core.text import counted, one_line
from ...operations import trial as operation
from .shared import json_option, perform, print_json, say, yes_option

F = TypeVar("F", bound=Callable[..., Any])

POSITIVE = click.IntRange(min=1)
_ABOVE_ZERO = click.FloatRange(min=0, min_open=True)
_COLOURS = {"helps": "green", "harms": "red"}


def locate(name: str | None) -> str | None:
    """A relative path starts at the current folder if the file is there, and else at the workspace."""
    return str(Path(name).absolute()) if name and Path(name).exists() else name


def trial_options(command: F) -> F:
    for option in (
        json_option,
        yes_option,
        click.option(
            "--max-cost", type=_ABOVE_ZERO, metavar="USD", help="Default: the setting max_turn_cost."
        ),
        click.option("--max-calls", type=POSITIVE, metavar="N", help="Model calls in all. Default: 1,000."),
        click.option("--concurrency", type=POSITIVE, metavar="N", help="Runs at once."),
        click.option(
            "--timeout", type=_ABOVE_ZERO, metavar="SECONDS", help="For a task's check. Default: 300."
        ),
        click.option("--max-steps", type=POSITIVE, metavar="N", help="For the agent on a task. Default: 30."),
        click.option(
            "--count", type=POSITIVE, metavar="N", help="Tasks to use. Default: 12 mined, or all in the file."
        ),
        click.option(
            "--check", metavar="COMMAND", help="Checks mined tasks. {tests} is a commit's test files."
        ),
        click.option(
            "--tasks",
            metavar="FILE",
            help="JSON Lines or CSV with prompt and check. Default: mine git history.",
        ),
    ):
        command = option(command)
    return command


def given(options: dict[str, Any]) -> dict[str, Any]:
    options = options | {"tasks": locate(options["tasks"])}
    return {name: value for name, value in options.items() if value is not None}


@click.command()
@click.argument("skill", required=False)
@click.option("--all", is_flag=True, help="Compare the whole store and the briefing with none.")
@click.option("--repeats", type=click.IntRange(1, 100), metavar="N", help="Runs of each task on each side.")
@trial_options
def trial(yes: bool, as_json: bool, **options: Any) -> None:
    """Find out whether SKILL helps in this workspace."""
    result = perform(operation.trial, operation.TrialParams(**given(options)), yes=yes, quiet=as_json)
    if as_json:
        print_json(result)
        return
    say(f"{'with':>6}{'without':>9}  task", bold=True)
    for task in result.tasks:
        helped, alone = (f"{n}/{task.runs}" for n in (task.passed_with_skill, task.passed_without_skill))
        say(f"{helped:>6}{alone:>9}  {task.name}")
        if task.discarded:
            say(f"{'':17}edits not counted: {one_line(', '.join(task.discarded))}", dim=True)
    found = result.trial
    say(f"\n{'':10}{'with':>10}{'without':>10}  difference, 95% interval", bold=True)
    for name, measure, form in (
        ("Pass rate", found.pass_rate, ".0%"),
        ("Steps", found.steps, ".1f"),
        ("Tokens", found.tokens, ",.0f"),
    ):
        span = " to ".join(f"{end:+{form}}" for end in measure.interval) if measure.interval else "unknown"
        say(f"{name:10}{measure.with_skill:>10{form}}{measure.without_skill:>10{form}}  {span}")
    say(f"\n{result.skill}: {found.verdict}", bold=True, fg=_COLOURS.get(found.verdict))
    if result.caveat:
        say(result.caveat)
    say(f"{counted(found.tasks, 'task')}, {spending(result.calls, result.usage)}.", dim=True)
