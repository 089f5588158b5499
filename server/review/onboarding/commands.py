"""What another agent's command proves, when all that is known of it is its status."""

from ...core.shell_syntax import parse
from ...workspace.commands.tracing import Tracer


def proven(line: str) -> tuple[str, ...]:
    """The parts of a line with status 0 that did work and succeeded. `make | tail` says nothing of `make`."""
    script = parse(line.strip())
    if not script or script.operators - {"&&"}:
        return ()
    parts = (line.strip()[command.start : command.end] for command in script.commands)
    return tuple(text for part in parts for text in Tracer(part).evidence(0))
