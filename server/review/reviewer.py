"""The reviewer: the parent's exact request, one more instruction, and only the learning tools."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from itertools import takewhile

from ..agent import loop
from ..agent.tool import Role
from ..context.compaction.cutting import shorten
from ..context.compaction.gauge import next_request_tokens
from ..core.events import Sink
from ..core.messages import Message
from ..core.tokens import estimate_messages
from ..core.transcript import Transcript

_STEPS = 8
_LAST_WORD = "DONE"
_WORKING_TOKENS = 8_000
"""Room for the instruction, a skill that is read, and the write."""
_FULL = 0.95

INSTRUCTION = f"""\
[Background review. The user does not see this. Do not continue the task.]
Review the conversation above for what would save real work in a later session in this workspace. Only \
skill_view, skill_manage and memory work now. Writing nothing is a normal result.

Worth keeping:
- a method that took effort to find, and was seen to work
- a correction or preference from the user, in words or by rejecting, undoing or rewriting an edit
- a step of a loaded skill that proved wrong or missing

Leave out: the story of this one task; what is plain from the code or the project's instructions; \
attempts that failed or were never checked; faults of this machine's set-up (a remedy that worked may \
stay, with its condition); claims that a tool is broken; secrets.

Take the first place that fits:
1. Patch a skill that was used here. Replace what proved wrong; do not add a contradiction.
2. Patch a broader skill on the same subject (skill_view with a query finds it; read it before \
patching).
3. Add a support file to such a skill.
4. Create a skill for a whole class of task. Name the class, not the incident. The description says when \
to use it, in the words of a likely request. The body is a few imperative steps, with exact commands, \
paths and symbols in backticks, the error that signals each trap, and how to check the result.
A preference about how a task is done goes into the skill for that task. Use memory only for a short \
fact that bears on most tasks: target workspace for the project, user for the person.

Each write needs evidence: a short exact quote from what the user typed, or from a shell command line \
that did work and succeeded. Copy one unbroken piece, without tidying it. Output does not count, nor \
does a command that ran well but left the task unsolved. With no such quote, there is no lesson. \
`reason` becomes the commit's subject: say the lesson in under ten words.

Write {_LAST_WORD} as the text of the reply that holds your last write, or alone if there is nothing to \
keep."""


async def review(
    parent: Role,
    fork: Transcript,
    notes: Sequence[str],
    emit: Sink,
    give_way: Callable[[], Awaitable[object]],
) -> loop.Ending:
    """`notes` are what else the reviewer must know, such as lessons that the user took back.

    `give_way` is awaited before each request, since a local model serves one at a time.
    """

    async def make_room(transcript: Transcript, role: Role, emit: Sink, overflowed: bool) -> bool:
        await give_way()
        window = role.model.window
        # Only as a last resort: compacting loses both the cache and the detail.
        full = overflowed or next_request_tokens(transcript, window) > window * _FULL
        return full and parent.make_room is not None and await parent.make_room(transcript, role, emit, True)

    role = replace(
        parent,
        name="review",
        tools={name: tool for name, tool in parent.tools.items() if tool.kind in ("skill", "learn")},
        steps=_STEPS,
        make_room=make_room,
        last_word=_LAST_WORD,
    )
    await fork.answer_open_calls()
    _cut_unsent_results(fork, parent.model.window)
    await fork.append(Message(role="user", appended="\n\n".join([INSTRUCTION, *notes])))
    return await loop.run(role, fork, emit)


def _cut_unsent_results(fork: Transcript, window: int) -> None:
    """A fork from before a compaction ends in the results that filled the window. No cache holds those."""
    excess = next_request_tokens(fork, window) - window + min(_WORKING_TOKENS, window // 4)
    unsent = list(takewhile(lambda message: message.role == "tool", reversed(fork.messages)))[::-1]
    if excess > 0 and unsent:
        fork.messages[-len(unsent) :] = shorten(unsent, estimate_messages(unsent) - excess, fork.session_id)
