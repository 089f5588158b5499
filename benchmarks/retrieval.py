"""Skill retrieval, on a data folder that holds skills/ and skill-retrieval/."""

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

from server.core.places import Places
from server.skills.library import Library
from server.skills.ranking import Ranking, render_offer
from server.skills.usage import SkillUsage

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
    return await _quality(_workspace(scratch / "pool", folders), tasks) | await _cost(
        _workspace(scratch / "large", list(islice(cycle(folders), 500))), tasks
    )


def _workspace(root: Path, folders: list[Path]) -> Places:
    for number, folder in enumerate(folders):
        target = root / ".agents/skills" / folder.name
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
