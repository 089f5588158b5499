"""Wraps the shell tool: masks secrets in its output, and keeps the run record."""

import re
from dataclasses import replace
from typing import Any

from ..core.errors import NightdeskError
from ..core.events import Event, ToolOutput
from ..guard.secrets import mask
from ..guard.secrets.masker import leftover_mask
from ..workspace.files import Files
from ..workspace.files.database import best_effort
from ..workspace.runs import RunRecord
from ..workspace.secret_files import SecretFiles
from .tool import Call, Tool, ToolResult

_LONGEST_RECORDED = 200
# Moving files about and one-off scripts are not worth remembering.
_ONE_OFF = re.compile(
    r"(^|&& )(git|mkdir|rm|rmdir|mv|cp|touch|sed|perl|chmod|ln|kill|patch)\b| -[ce] ['\"]| -$|[\n>]"
)
_STASHED = re.compile(r"\s*git stash\b(?! (pop|apply|list))")


def recorded(shell: Tool[Any], files: Files, secrets: SecretFiles, record: RunRecord) -> Tool[Any]:
    async def run(arguments: Any, call: Call) -> ToolResult:
        if found := leftover_mask(arguments.command):
            raise NightdeskError(
                f"Not run: the command holds {found}, which stands for a secret and is not its value."
            )

        def emit(event: Event) -> None:
            if isinstance(event, ToolOutput):
                event.text = secrets.masker.mask(event.text)
            call.emit(event)

        stashed = bool(_STASHED.match(arguments.command))
        unchanged = stashed or not await files.has_changed(call.session_id)
        await secrets.look_at(arguments.command)
        async with files.seen.following_command(call):
            answer = await shell.run(arguments, replace(call, emit=emit))
        result = ToolResult(answer) if isinstance(answer, str) else answer
        await secrets.look_at(arguments.command)
        await secrets.refresh()
        result = replace(result, text=secrets.masker.mask(result.text))
        runs = [
            run._replace(command=mask(secrets.masker.mask(run.command)))
            for run in result.runs
            if len(run.command) <= _LONGEST_RECORDED and not _ONE_OFF.search(run.command)
        ]
        if runs:
            with best_effort():
                if unchanged and not stashed and not all(run.passed for run in runs):
                    unchanged = not await files.checkpoints.has_uncommitted(call.session_id)
                await record.record(call.session_id, runs, result.text, unchanged=unchanged)
        return result

    return replace(shell, run=run)
