"""Puts the edits of one reply before the user as one question, and remembers the answer for each."""

from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path

from ..core.diffs import unified
from ..core.errors import RejectedError
from ..core.ports import Approval, Decision, ProposedFile
from ..core.text import counted, encodable, one_line
from ..workspace.files.documents import PlannedEdit, offload
from .approval import rejection


class EditReview:
    """An answer holds for the very lines that were shown. An edit that turns out otherwise asks again."""

    def __init__(self) -> None:
        self._answers: dict[tuple[str, str], RejectedError | None] = {}

    async def ask(
        self,
        plans: Sequence[PlannedEdit],
        approve: Callable[[Approval], Awaitable[Decision]],
        *,
        whole: bool = False,
    ) -> set[Path]:
        """Gives the files whose edits were accepted. With `whole`, raises unless that is all of them."""
        files, steps = await offload(sum(len(plan.after) for plan in plans), lambda: _describe(plans))
        request = Approval(
            kind="edit",
            title=f"Edit {counted(len(files), 'file')} ({one_line(', '.join(f.name for f in files), 200)})?",
            detail="".join(file.diff for file in files),
            files=tuple(files),
        )
        if len(files) == 1:
            (file,), verb = files, "Create" if plans[0].document.text is None else "Edit"
            request.title, request.files = f"{verb} {one_line(file.name, 300)}?", ()
            request.subject, request.before, request.after = file.path, file.before, file.after
        try:
            answer = await approve(request)
            accepted = {file.path for file in files if answer.files is None or file.path in answer.files}
            refusal = rejection(request, answer.reason, by_user=True)
        except RejectedError as error:
            accepted, refusal = set(), error
        if whole and len(accepted) < len(files):
            raise refusal
        self._answers |= {step: None if step[0] in accepted else refusal for step in steps}
        return {plan.document.path for plan in plans if encodable(str(plan.document.path)) in accepted}

    def settles(self, request: Approval) -> bool:
        """Whether the user has accepted this edit. Raises if they rejected it."""
        if (
            request.kind != "edit"
            or (key := (request.subject, _changed_lines(request.detail))) not in self._answers
        ):
            return False
        if refusal := self._answers[key]:
            raise refusal
        return True


def _describe(plans: Sequence[PlannedEdit]) -> tuple[list[ProposedFile], list[tuple[str, str]]]:
    """Each file's whole change, and each single edit as `settles` knows it."""
    files: dict[str, ProposedFile] = {}
    steps = []
    for plan in plans:
        path, name, before, after = map(
            encodable, (str(plan.document.path), plan.document.name, plan.document.text or "", plan.after)
        )
        steps.append((path, _changed_lines(unified(before, after, name))))
        files.setdefault(path, ProposedFile(path, name, "", before, "")).after = after
    for file in files.values():
        file.diff = unified(file.before, file.after, file.name)
    return list(files.values()), steps


def _changed_lines(diff: str) -> str:
    return "\n".join(line for line in diff.split("\n") if line.startswith(("+", "-")))
