"""Installing, updating and finding other people's skills."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, asynccontextmanager
from functools import partial
from typing import Annotated, Literal

from msgspec import Meta, field, to_builtins
from msgspec.structs import replace

from ..app.app import App
from ..app.healing import heal_stores
from ..core.errors import NightdeskError, RejectedError, Remedy
from ..core.events import Notice, Progress
from ..core.places import config_file
from ..core.shape import Shape
from ..core.text import encodable, one_line
from ..skills.exchange.transport import shown
from ..skills.hub import catalogue, packages, plans, receipts
from ..skills.hub.plans import InstallPlan
from ..skills.hub.source import Fetched, Source, opened, parse
from ..skills.layout import SKILLS, marker
from ..skills.store import Store
from .consent import agrees

_ASKED_WITHOUT_A_LIST = 3


class HubInstallParams(Shape):
    source: str
    """A git URL, the URL of a folder's page, `owner/repo[/path]`, or a folder."""
    skills: list[str] = field(default_factory=list)
    """Names or paths in the source; empty for all, each with its own question."""
    ref: str = ""
    name: str = ""
    """To install one skill under another name."""
    user: bool = False
    """For every workspace."""


class HubUpdateParams(Shape):
    names: list[str] = field(default_factory=list)
    """Empty for every installed skill."""


class HubOutcome(Shape):
    name: str
    status: Literal["changed", "unchanged", "declined", "refused"]
    message: str
    commit: str = ""
    proposal: str = ""
    remedy: Remedy | None = None
    """Holds the source's version of lines that were also changed here."""


class HubResult(Shape):
    message: str
    skills: list[HubOutcome]


class HubSearchParams(Shape):
    query: str = ""
    limit: Annotated[int, Meta(ge=1)] = 20


class HubMatch(Shape):
    name: str
    description: str
    source: str
    path: str
    """Install it with `source`, and this in `skills`."""


async def install(app: App, params: HubInstallParams) -> HubResult:
    await heal_stores(app.library)
    store = app.library.store_for("user" if params.user else "workspace")
    async with _opened(app, "skills.install", parse(params.source, app.places.root, params.ref)) as fetched:
        offers = await asyncio.to_thread(packages.offers, fetched, params.skills)
        names = [params.name or offer.name for offer in offers]
        if params.name and len(offers) > 1:
            raise NightdeskError(f"Only one skill can be named {params.name}. Choose it by its name or path.")
        if not params.skills and len(offers) > _ASKED_WITHOUT_A_LIST:
            title = f"Go through all {len(offers):,} skills of {fetched.source.label}, one by one?"
            if not await agrees(app, encodable(title), ", ".join(names)):
                raise RejectedError("Nothing was installed. To choose skills, name them after the source.")
        outcomes = []
        for offer, name in zip(offers, names, strict=True):
            plan = partial(plans.install, app.library, store, fetched, offer, name)
            outcomes.append(await settle(app, name, plan, "Install", "installed"))
            outcomes[-1].remedy = complete_remedy(outcomes[-1].remedy, "skills.install", params)
    return summed_up(outcomes)


async def update(app: App, params: HubUpdateParams) -> HubResult:
    await heal_stores(app.library)
    installed = await asyncio.to_thread(_installed, app, params.names)
    groups: dict[Source, list[tuple[Store, str, receipts.Receipt]]] = {}
    outcomes = []
    for store, name in installed:
        try:
            if not (receipt := await asyncio.to_thread(receipts.read, store, name)):
                raise NightdeskError("It was not installed from a source.")
            groups.setdefault(receipts.source_of(app.places.home, receipt), []).append((store, name, receipt))
        except NightdeskError as error:
            outcomes.append(_refused(name, "updated", error))
            if isinstance(error, receipts.ElsewhereError) and not params.names:
                outcomes[-1].status = "unchanged"
    for source, skills in groups.items():
        try:
            async with _opened(app, "skills.update", source) as fetched:
                for store, name, receipt in skills:
                    plan = partial(plans.update, app.library, store, fetched, name, receipt)
                    outcomes.append(await settle(app, name, plan, "Update", "updated"))
        except NightdeskError as error:
            outcomes += [_refused(name, "updated", error) for _, name, _ in skills]
    return summed_up(outcomes) if outcomes else HubResult(message="No skill is installed.", skills=[])


async def search(app: App, params: HubSearchParams) -> list[HubMatch]:
    if not (repositories := app.settings.hub.repositories):
        raise NightdeskError(
            f'No repository is configured. In {config_file()}, set hub.repositories = ["owner/repo"].'
        )
    warnings: list[str] = []

    def read(text: str) -> list[tuple[str, catalogue.CatalogueEntry]]:
        try:
            source = parse(text, config_file().parent)
            listings = catalogue.listings(app.places.home, source, warnings.append)
        except NightdeskError as error:
            warnings.append(str(error))
            return []
        return [(source.label if source.folder else shown(text), listing) for listing in listings]

    lists = await asyncio.gather(*(asyncio.to_thread(read, text) for text in repositories))
    if not (found := [item for items in lists for item in items]) and warnings:
        raise NightdeskError("\n".join(warnings))
    for warning in warnings:
        app.emit(Notice(message=encodable(warning)))
    order = await asyncio.to_thread(catalogue.ranked, [listing for _, listing in found], params.query)
    return [
        HubMatch(name=listing.name, description=listing.description, source=source, path=listing.path)
        for source, listing in (found[n] for n in order[: params.limit])
    ]


async def settle(
    app: App, name: str, prepare: Callable[[], InstallPlan | None], verb: str, done: str
) -> HubOutcome:
    """Check, ask and commit. One skill's refusal does not stop the others."""
    try:
        if not (plan := await asyncio.to_thread(prepare)):
            return HubOutcome(name=name, status="unchanged", message=f"{name} is up to date.")
        title = encodable(f"{verb} {one_line(name)}, in {plan.store.root}?")
        if not await agrees(app, title, plan.preview):
            return HubOutcome(name=name, status="declined", message=f"{name} was not {done}.")
        commit, proposal = await asyncio.to_thread(plan.apply)
    except (NightdeskError, OSError) as error:
        return _refused(name, done, error)
    outcome = HubOutcome(name=name, status="changed", message=f"{name} is {done}.")
    if commit:
        outcome.commit = commit.commit
        app.emit(commit.event(name, plan.provenance.origin))
    problems = await asyncio.to_thread(app.library.problems)
    if held := next((problem.notice() for problem in problems if problem.name == name), None):
        outcome.message += f" {held.message}"
        outcome.remedy = held.remedy
    if proposal:
        outcome.proposal = proposal.commit
        outcome.message += (
            f" Where both changed the same lines, yours stay. `nightdesk skills diff {proposal.commit[:8]}` "
            "shows the source's; `accept` takes them and `reject` drops them."
        )
    return outcome


def complete_remedy(remedy: Remedy | None, operation: str, params: Shape) -> Remedy | None:
    """Give a remedy that runs the same operation again the arguments that it had."""
    if remedy and remedy.command == operation:
        return replace(remedy, argument=to_builtins(params) | remedy.argument)
    return remedy


def summed_up(outcomes: list[HubOutcome]) -> HubResult:
    message = "\n".join(outcome.message for outcome in outcomes)
    if all(outcome.status in ("declined", "refused") for outcome in outcomes):
        raise NightdeskError(
            message, remedy=next((outcome.remedy for outcome in outcomes if outcome.remedy), None)
        )
    return HubResult(message=message, skills=outcomes)


@asynccontextmanager
async def _opened(app: App, operation: str, source: Source) -> AsyncIterator[Fetched]:
    app.emit(Progress(operation=operation, message=f"Reading {source.label}"))
    stack = ExitStack()
    try:
        yield await asyncio.to_thread(stack.enter_context, opened(source))
    finally:
        await asyncio.to_thread(stack.close)


def _refused(name: str, done: str, error: Exception) -> HubOutcome:
    return HubOutcome(
        name=name,
        status="refused",
        message=encodable(f"{name} was not {done}. {error}"),
        remedy=error.remedy if isinstance(error, NightdeskError) else None,
    )


def _installed(app: App, names: list[str]) -> list[tuple[Store, str]]:
    if names:
        return [app.library.locate(name) for name in dict.fromkeys(names)]
    return [
        (store, folder.name)
        for store in app.library.stores()
        for folder in sorted((store.root / SKILLS).glob("*"))
        if (store.root / marker(folder.name, "hub")).is_file()
    ]
