import click

from ...operations import NoParams, semantic
from .shared import perform, say


@click.command()
def index() -> None:
    """Complete the index that finds sessions, skills and memory by meaning."""
    perform(semantic.index, NoParams())
    say("The index is up to date.")
