"""Pieces of scripts that many tests play."""

from server.review.reviewer import INSTRUCTION

from .model import Say

CHECK = "python3 -m compileall -q calc.py"
LESSON = {
    "action": "create",
    "name": "check-syntax",
    "description": "Check the syntax of the calculator. Use before finishing a change to calc.py.",
    "content": f"Run `{CHECK}` after each change.\n",
    "reason": "It catches typos without running the code.",
    "evidence": CHECK,
}


def call(tool, /, **arguments):
    return Say(calls=[(tool, arguments)], reasoning=f"I need {tool}.")


def looks(count):
    """Different calls that change nothing."""
    return [call("search", pattern=f"add|word{number}") for number in range(count)]


def hard_work():
    """Ten calls, one of them a command that a lesson can quote."""
    return [*looks(9), call("shell", command=CHECK), Say("It compiles.")]


def is_review(seen):
    return INSTRUCTION in seen.last_user


def by_role(agent=(), review=()):
    """One list of replies for the main agent and one for the reviewer, each followed by "Done."."""
    queues = {False: list(agent), True: list(review)}
    return lambda seen: (queues[is_review(seen)] or [Say("Done.")]).pop(0)


def reviews(model):
    return [seen for seen in model.requests if is_review(seen)]
