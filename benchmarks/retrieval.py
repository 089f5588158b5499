"""Skill retrieval and wrong offers, on a data folder that holds skills/, skill-retrieval/ and locate/."""

import asyncio
import json
import os
import shutil
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path
from statistics import mean, median
from unittest.mock import patch

from server.app.app import App
from server.app.editor_context import EditorView
from server.app.healing import heal_stores
from server.core.places import Places
from server.core.ports import Frontend
from server.core.settings import Settings
from server.skills.library import Library
from server.skills.ranking import Ranking, render_offer
from server.skills.usage import SkillUsage
from server.workspace.caller import Unattended

USUAL_PROMPTS = (
    "The login test is flaky in CI, find out why and fix it",
    "Add a migration that makes the email column unique without locking the table",
    "Review this pull request for security problems",
    "Turn these notes into a slide deck",
    "Why is the Kubernetes deployment stuck in CrashLoopBackOff after the Helm upgrade?",
    "Profile the Python import script and make it faster",
)


def measure(data: Path) -> dict:
    with tempfile.TemporaryDirectory() as scratch:
        homes = {"HOME": f"{scratch}/home", "NIGHTDESK_HOME": f"{scratch}/home/nightdesk"}
        with patch.dict(os.environ, homes):
            return asyncio.run(_measure(data, Path(scratch)))


async def _measure(data: Path, scratch: Path) -> dict:
    tasks = [json.loads(line) for line in (data / "skill-retrieval/tasks.jsonl").read_text().splitlines()]
    folders = [
        file.parent
        for part in ("skill-retrieval", "skills")
        for file in sorted((data / part).rglob("SKILL.md"))
    ]
    quality = await _quality(_workspace(scratch / "pool", folders), tasks)
    cost = await _cost(_workspace(scratch / "large", list(islice(cycle(folders), 500))), tasks)
    offers = {
        name: await _offers(data, scratch / name, folders, tasks, place)
        for name, place in (("found", ".agents/skills"), ("stored", ".nightdesk/skills"))
    }
    return quality | cost | {"offers": offers}


def _workspace(root: Path, folders: list[Path], place: str = ".agents/skills") -> Places:
    for number, folder in enumerate(folders):
        target = root / place / folder.name
        shutil.copytree(folder, target.with_name(f"{folder.name}-{number}") if target.exists() else target)
    places = Places(root)
    places.create_private()
    return places


async def _quality(places: Places, tasks: list[dict]) -> dict:
    library = Library(places)
    ranking = Ranking(library, SkillUsage(places))
    recalls, offers = [], []
    for task in tasks:
        found = {match.skill.name for match in await ranking.find(task["task"], 5)}
        recalls.append(len(found & set(task["skills"])) / len(task["skills"]))
        offers.append([match.skill.name in task["skills"] for match in await ranking.offer(task["task"])])
    return {
        "tasks": len(tasks),
        "pool": len(library.skills()),
        "recall_at_5": round(mean(recalls), 3),
        "tasks_offered_a_right_skill": sum(map(any, offers)),
        "offer_precision": round(mean(right for offer in offers for right in offer), 3),
    }


async def _offers(data: Path, root: Path, folders: list[Path], tasks: list[dict], place: str) -> dict:
    """An issue counts as one that no skill fits, as does a task whose own skills are taken away."""
    file = data / "locate/tasks.jsonl"
    issues = [json.loads(line)["request"] for line in file.read_text().splitlines()] if file.exists() else []
    general = [folder for folder in folders if folder.is_relative_to(data / "skills")]
    return await _briefed(
        _workspace(root / "all", folders, place),
        tasks=[(task["task"], task["skills"]) for task in tasks],
        issues=[(issue, []) for issue in issues],
        titles=[(issue.partition("\n")[0], []) for issue in issues],
    ) | await _briefed(
        _workspace(root / "general", general, place),
        tasks_without_their_skills=[(task["task"], []) for task in tasks],
    )


async def _briefed(places: Places, **groups: list[tuple[str, list[str]]]) -> dict:
    """For each group of requests with their right skills, how many briefings load or name a skill."""
    app, figures = App(places, Settings(), Frontend()), {}
    try:
        await heal_stores(app.library)
        for group, requests in groups.items():
            counts = dict.fromkeys(("right_loaded", "wrong_loaded", "right_offered", "wrong_offered"), 0)
            for prompt, right in requests:
                briefing = await app.runtime.briefer.brief(prompt, EditorView(), Unattended(), 200_000)
                offered = [match.skill.name for match in briefing.matches]
                for how, names in (("loaded", briefing.loaded), ("offered", offered)):
                    counts[f"right_{how}"] += any(name in right for name in names)
                    counts[f"wrong_{how}"] += any(name not in right for name in names)
            figures[group] = {"requests": len(requests), **counts}
    finally:
        await app.close()
    return figures


async def _cost(places: Places, tasks: list[dict]) -> dict:
    library, usage = Library(places), SkillUsage(places)
    library.skills()
    building = await _milliseconds(Ranking(library, usage), USUAL_PROMPTS[0])
    ranking = Ranking(library, usage)
    first = await _milliseconds(ranking, USUAL_PROMPTS[0])
    long_prompts = [task["task"] for task in tasks]
    offers = [render_offer(await ranking.offer(prompt)) for prompt in (*USUAL_PROMPTS, *long_prompts)]
    return {
        "skills_when_timed": len(library.skills()),
        "first_ever_cpu_ms": round(building),
        "first_of_process_cpu_ms": round(first, 1),
        "usual_prompt_cpu_ms": round(median([await _milliseconds(ranking, p) for p in USUAL_PROMPTS * 5]), 1),
        "long_prompt_cpu_ms": round(median([await _milliseconds(ranking, p) for p in long_prompts]), 1),
        "most_added_bytes": len((await ranking.index()).encode()) + max(len(o.encode()) for o in offers),
    }


async def _milliseconds(ranking: Ranking, prompt: str) -> float:
    start = time.process_time()
    await ranking.offer(prompt)
    return (time.process_time() - start) * 1000
