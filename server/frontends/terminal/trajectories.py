"""`nightdesk trajectories`."""

import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, get_args

import click

from ...core.errors import NightdeskError
from ...core.events import Stop
from ...core.text import counted
from ...operations import trajectories
from .shared import json_option, perform, print_json, say

F = TypeVar("F", bound=Callable[..., Any])

_DEFAULTS = trajectories.TrajectoryCompressParams(input="", output="")
_PATH = click.Path(resolve_path=True, allow_dash=True)


@click.command()
@click.option("--output", "-o", type=_PATH, default="-", help="A file. The default is standard output.")
@click.option("--format", type=click.Choice(["openai", "sharegpt"], case_sensitive=False), default="openai")
@click.option("--session", "session_ids", multiple=True, metavar="ID", help="Only this one; can be repeated.")
@click.option("--outcome", type=click.Choice(get_args(Stop)), help="Only those whose last turn ended so.")
def export(output: str, **options: Any) -> None:
    """Write sessions as JSON Lines, with secrets masked."""
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "runs.jsonl") if output == "-" else Path(output)
        done = perform(trajectories.export, trajectories.TrajectoryExportParams(output=str(path), **options))
        if output == "-":
            with path.open("rb") as file:
                shutil.copyfileobj(file, sys.stdout.buffer)
    say(f"Exported {counted(done.sessions, 'session')}.", err=True)


def _option(name: str, kind: Any, text: str) -> Callable[[F], F]:
    default = getattr(_DEFAULTS, name.replace("-", "_"))
    return click.option(f"--{name}", type=kind, default=default, show_default=True, help=text)


@click.command()
@click.option("--input", type=click.Path(resolve_path=True), required=True, help="A .jsonl file or a folder.")
@click.option("--output", type=click.Path(resolve_path=True), required=True, help="A file or a folder.")
@_option("target-max-tokens", click.IntRange(1), "The most that a run may take.")
@_option("sample-percent", click.FloatRange(0, 100, min_open=True), "The share of runs to take.")
@_option("seed", int, "Decides the sample.")
@_option("tokenizer", str, "A Hugging Face name, or a tokenizer.json.")
@_option("concurrency", click.IntRange(1, 64), "Runs worked on at once.")
@_option("max-calls", click.IntRange(0), "Stop after this many model calls.")
@_option("max-cost", click.FloatRange(0), "Stop after spending this many US dollars.")
@json_option
def compress(as_json: bool, tokenizer: str, **options: Any) -> None:
    """Fit runs to a number of tokens. Run it again to resume."""
    tokenizer = (
        str(Path(tokenizer).absolute()) if tokenizer != "estimate" and Path(tokenizer).exists() else tokenizer
    )
    params = trajectories.TrajectoryCompressParams(tokenizer=tokenizer, **options)
    report = perform(trajectories.compress, params, quiet=as_json)
    if as_json:
        print_json(report)
    else:
        sampled = f"{report.sampled:,} of " if report.sampled < report.runs else ""
        say(
            f"{sampled}{counted(report.runs, 'run')}: {report.compressed:,} compressed, "
            f"{report.unchanged:,} unchanged, {report.rejected:,} rejected"
        )
        say(f"Tokens: {report.tokens_before:,} before, {report.tokens_after:,} after")
        say(f"{counted(report.model_calls, 'model call')}, ${report.usage.cost:.2f}")
    if report.rejected:
        raise NightdeskError(
            f"{counted(report.rejected, 'line')} could not be used; see the .rejected file beside the output."
        )
