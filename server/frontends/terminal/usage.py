"""`nightdesk usage`."""

import click

from ...core.messages import Usage
from ...core.text import counted
from ...operations import status
from .shared import json_option, perform, print_json, say


@click.command()
@click.option("--days", type=click.IntRange(1, status.MOST_DAYS), default=30, show_default=True)
@click.option("--session", metavar="ID", help="Only this session.")
@json_option
def usage(days: int, session: str | None, as_json: bool) -> None:
    """Show tokens and cost by role."""
    rows = perform(status.usage, status.UsageParams(days, session))
    if as_json:
        print_json(rows)
        return
    if not rows:
        say(f"No model was called in the last {counted(days, 'day')}.")
        return
    say(
        f"{'role':<10}{'calls':>7}{'input':>13}{'cache read':>13}{'cache write':>13}"
        f"{'output':>11}{'cost':>10}",
        bold=True,
    )
    total = ("total", sum(row.calls for row in rows), sum((row.usage for row in rows), Usage()))
    for role, calls, used in [*((row.role, row.calls, row.usage) for row in rows), total]:
        say(
            f"{role:<10}{calls:>7,}{used.input_tokens:>13,}{used.cache_read_tokens:>13,}"
            f"{used.cache_write_tokens:>13,}{used.output_tokens:>11,}{f'${used.cost:,.2f}':>10}"
        )
    if estimated := total[2].estimated_cost:
        say(f"${estimated:,.2f} of that is an estimate, for a model with no listed price.", dim=True)


def describe(used: Usage) -> str:
    cached = f" ({used.cache_read_tokens:,} cached)" if used.cache_read_tokens else ""
    about = "about " if used.estimated_cost else ""
    return f"{used.tokens:,} tokens{cached}" + (f" · {about}${used.cost:.3f}" if used.cost else "")
