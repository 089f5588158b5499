"""`nightdesk doctor`."""

import sys

import click

from ...operations.doctor import DoctorParams
from ...operations.doctor import doctor as check_set_up
from .shared import json_option, perform, print_json, say

_MARKS = {"ok": ("✓", "green"), "warning": ("!", "yellow"), "error": ("✗", "red")}


@click.command()
@click.option("--ping", is_flag=True, help="Also have the model call a tool, in two short requests.")
@json_option
def doctor(ping: bool, as_json: bool) -> None:
    """Check the set-up, and say how to mend it."""
    checks = perform(check_set_up, DoctorParams(ping))
    if as_json:
        print_json(checks)
    else:
        for check in checks:
            mark, colour = _MARKS[check.state]
            say(f"{mark} {check.name:<10} {check.detail}", fg=colour if check.state != "ok" else None)
    sys.exit(any(check.state == "error" for check in checks))
