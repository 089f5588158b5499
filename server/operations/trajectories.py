"""`trajectories`: export sessions, and fit runs to a token limit."""

import asyncio
import os
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta

from ..agent.loop import writer
from ..app.app import App
from ..context.trajectories.batch import Batch, CompressionReport
from ..context.trajectories.export import export_line
from ..context.trajectories.files import OutputFile, pair_files
from ..context.trajectories.fit import fit
from ..context.trajectories.replies import Replies
from ..context.trajectories.tokenizer import load_tokenizer
from ..core.budget import Budget, BudgetSpentError
from ..core.errors import ModelError, NightdeskError
from ..core.events import Progress, Stop
from ..core.ports import Writer
from ..core.shape import Shape
from ..workspace.secret_files import SecretFiles


class TrajectoryExportParams(Shape, kw_only=True):
    output: str
    format: Literal["openai", "sharegpt"] = "openai"
    session_ids: tuple[str, ...] = ()
    """All, if none is given."""
    outcome: Stop | None = None


class TrajectoryExport(Shape):
    output: str
    sessions: int


class TrajectoryCompressParams(Shape, kw_only=True):
    input: str
    output: str
    target_max_tokens: Annotated[int, Meta(ge=1)] = 16_000
    sample_percent: Annotated[float, Meta(gt=0, le=100)] = 100
    seed: int = 0
    tokenizer: str = "estimate"
    concurrency: Annotated[int, Meta(ge=1, le=64)] = 8
    max_calls: Annotated[int, Meta(ge=0)] | None = None
    max_cost: Annotated[float, Meta(ge=0)] = 5.0


async def export(app: App, params: TrajectoryExportParams) -> TrajectoryExport:
    session_ids = list(dict.fromkeys(params.session_ids)) or await app.log.session_ids()
    written, secrets = 0, SecretFiles(app.places)
    await secrets.refresh()
    with closing(OutputFile(_path(app, params.output))) as output:
        for done, session_id in enumerate(session_ids, 1):
            outcome = (await app.log.get_state(session_id)).get("stop")
            if params.outcome in (None, outcome) and (
                line := await export_line(
                    await app.log.open(session_id), outcome, params.format, secrets.masker.mask
                )
            ):
                await asyncio.to_thread(output.write, line)
                written += 1
            if done % 100 == 0:
                message = f"{done:,} of {len(session_ids):,} sessions"
                app.emit(Progress(operation="export", message=message, fraction=done / len(session_ids)))
        output.finish()
    return TrajectoryExport(output=str(output.path), sessions=written)


async def compress(app: App, params: TrajectoryCompressParams) -> CompressionReport:
    files = await asyncio.to_thread(pair_files, _path(app, params.input), _path(app, params.output))
    count = await asyncio.to_thread(load_tokenizer, params.tokenizer, app.places.root)
    budget, replies = Budget(params.max_calls if params.max_cost else 0, params.max_cost), Replies(app.places)

    async def summariser() -> Writer:
        try:
            model = await app.model(aux=True)
        except ModelError as error:
            raise NightdeskError(str(error)) from error  # no fault of the run that happened to ask
        paid = writer("compress", model, app.emit, budget, whole=True)
        return replies.remembering(paid, f"{app.settings.base_url} {model.name}")

    fit_one = partial(fit, target=params.target_max_tokens, count=count, writer=summariser)
    try:
        report = await Batch(fit_one, app.emit, params.concurrency).run(
            files, params.sample_percent, params.seed
        )
    except (BudgetSpentError, ModelError) as error:
        raise NightdeskError(f"{error} Run the command again to go on from here.") from error
    finally:
        await replies.close()
    report.model_calls, report.usage = budget.calls, budget.usage
    return report


def _path(app: App, given: str) -> Path:
    return app.places.root / os.path.expanduser(given)
