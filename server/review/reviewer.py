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

STEPS = 8
_LAST_WORD = "DONE"
_WORKING_TOKENS = 8_000
"""Room for the instruction, a skill that is read, and the write."""
_FULL = 0.95

INSTRUCTION = f"""\
[Background review. The user does not see this. Do not continue the task.]
Write down what would save a step the next time that a task of this kind comes up in this workspace. Only \
skill_view, skill_manage and memory work now. Writing nothing is a normal result.

A skill that fits a request is sent whole with it, together with the code of the symbols that it names. \
The best skill lets the next agent edit and check in its first reply, with no search. So give:
- where the change goes: each symbol and its file, in backticks, and the test to extend. Name lasting \
places, such as a table or the end of a file, and not what this task added
- a short example of such a change
- the narrowest command that checked it, with a <placeholder> for what varies
- a trap that cost a step here, with its error and what worked instead
- what the user corrected or prefers, in words or by rejecting, undoing or rewriting an edit
Keep it under 200 words, since each is paid for on every use. The description is one or two sentences in \
the words that a user would type for such a task. Name the kind of task, not this incident. Leave out the \
story, line numbers, general advice, the project's own instructions, faults of this machine and secrets.

Take the first place that fits:
1. Patch a skill that was used here. Replace what proved wrong; do not add a contradiction.
2. Patch a skill for the same kind of task (read it before patching). \
Long details go into a support file.
3. Create a skill.
Use memory only for a short fact that bears on most tasks: target workspace for the project, user for the \
person.

Each write needs evidence: one short, unbroken, exact quote from what the user typed or from a command \
line that did work and succeeded. The command that checked the work is the usual one. Only if \
nothing was run, quote code that was read, and then say only where things are. A command's output does not \
count. Code also checks the text: recommend only commands that succeeded here \
or that the user typed, name only paths and symbols that exist, and write "never use" or "is broken" only \
if the user said so. `reason` becomes the commit's subject: say the lesson in under ten words.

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
        steps=STEPS,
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
