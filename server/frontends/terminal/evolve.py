"""`nightdesk evolve`."""

from typing import Any

import click

from ...core.budget import spending
from ...core.text import counted
from ...evolve.population import percent
from ...operations import evolve as operation
from .shared import perform, print_json, say
from .trial import POSITIVE, given, locate, trial_options


@click.command()
@click.argument("spec", required=False)
@click.option("--skill", metavar="NAME", help="Evolve this skill, with trials as the evaluator.")
@click.option("--children", type=POSITIVE, metavar="N", help="Variants to try, counting those already tried.")
@click.option("--fresh", is_flag=True, help="Start again, rather than resume.")
@trial_options
def evolve(spec: str | None, yes: bool, as_json: bool, **options: Any) -> None:
    """Improve a prompt, regex, query, program or skill against cases.

    SPEC is a TOML file. The options about tasks go with --skill.
    """
    params = operation.EvolveParams(spec=locate(spec), **given(options))
    result = perform(operation.evolve, params, yes=yes, quiet=as_json)
    if as_json:
        print_json(result)
        return
    for line in result.diff.splitlines():
        say(line, fg={"+": "green", "-": "red", "@": "cyan"}.get(line[:1]))
    say(f"\n{'':6}{'train':>7}{'holdout':>9}{'final':>9}", bold=True)
    for name, scores in (("Seed", result.seed_scores), ("Best", result.best_scores)):
        holdout, final = (
            "-" if score is None else percent(score) for score in (scores.holdout, scores.final)
        )
        say(f"{name:6}{percent(scores.train):>7}{holdout:>9}{final:>9}")
    say(f"\n{result.conclusion}", bold=True)
    if result.overfit:
        say(f"{counted(len(result.overfit), 'variant')} overfit the training cases.", fg="yellow")
    if result.stop == "budget":
        say("The budget is spent. Run it again to go on.", fg="yellow")
    if params.skill:
        say(f"Committed as {result.commit[:7]}." if result.commit else f"{params.skill} is unchanged.")
    say(f"{counted(result.variants, 'variant')}, {spending(result.calls, result.usage)}.", dim=True)
    say(f"Report: {result.report}")
