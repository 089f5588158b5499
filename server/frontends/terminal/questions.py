"""An approval as a terminal asks it, and what a typed answer means."""

from ...core.ports import Approval, Decision
from ...core.text import one_line, printable


def is_diff(request: Approval) -> bool:
    return "\n@@ " in f"\n{request.detail}"


def needs_subject(request: Approval) -> bool:
    """Whether the path or command must be shown on a line of its own."""
    return request.subject not in request.title + request.detail and request.kind != "edit"


def question(request: Approval) -> str:
    files = (f"{number}. {one_line(file.name, 300)}" for number, file in enumerate(request.files, 1))
    return "\n".join([request.title, *files])


def choices(request: Approval) -> str:
    some = ", the numbers to accept" if request.files else ""
    always = f", [a]lways allow {printable(request.always)}" if request.always else ""
    return f"[y]es{some}{always}, [n]o, or say why not:"


def decide(request: Approval, answer: str) -> Decision:
    """Anything that is no clear yes rejects, and the model is told the words."""
    answer, paths = answer.strip(), {str(number): file.path for number, file in enumerate(request.files, 1)}
    if answer.lower() in ("y", "yes"):
        return Decision(decision="once")
    if request.always and answer.lower() in ("a", "always"):
        return Decision(decision="always")
    if (numbers := answer.replace(",", " ").split()) and all(number in paths for number in numbers):
        return Decision(decision="once", files=[paths[number] for number in numbers])
    return Decision(decision="reject", reason="" if answer.lower() in ("n", "no") else answer)
