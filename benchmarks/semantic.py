"""What semantic recall adds to lexical ranking, and what it costs. Downloads the default embedding model.

Takes the data folder of `locomo` and `retrieval`. The paraphrases below are model-written.
"""

import asyncio
import json
import os
import re
import sqlite3
import tempfile
import time
from contextlib import asynccontextmanager, closing
from pathlib import Path
from statistics import mean, median
from unittest.mock import patch

from server.app.app import App
from server.core.embeddings import downloaded_files
from server.core.places import Places
from server.core.ports import Frontend
from server.core.settings import SemanticSettings, Settings
from server.core.words import query_terms, terms

from . import locomo, retrieval

PARAPHRASES = {
    "The login page rejects valid passwords after the session store upgrade": "users cannot sign in",
    "The process keeps growing until the kernel kills it for lack of RAM": "memory leak",
    "Postgres takes forty seconds on the orders join without an index": "slow database query",
    "Roll the production release back to yesterday's build": "undo a bad deployment",
    "The spec passes on one run and fails on the next, at random": "flaky tests",
    "Translate the menus and labels into French and German": "add multilingual support",
    "Shrink the PNG and JPEG files so that they download sooner": "compress images",
    "Renew the expired TLS cert on the proxy": "https certificate outdated",
    "Customers were charged twice on their credit cards": "duplicate payment",
    "Two threads each hold a mutex that the other waits for": "concurrency deadlock",
    "Dump the tables to S3 every night in case the disk dies": "scheduled backups",
    "Timestamps are an hour off since daylight saving began": "timezone bug",
}
MANY_PASSAGES = 100_000


def measure(data: Path) -> dict:
    assert not any(set(query_terms(query)) & set(terms(text)) for text, query in PARAPHRASES.items())
    model = downloaded_files(SemanticSettings().model)[0].parent
    with tempfile.TemporaryDirectory() as scratch:
        homes = {"HOME": f"{scratch}/home", "NIGHTDESK_HOME": f"{scratch}/home/nightdesk"}
        with patch.dict(os.environ, homes):
            return asyncio.run(_measure(data, Path(scratch), str(model)))


async def _measure(data: Path, scratch: Path, model: str) -> dict:
    @asynccontextmanager
    async def app_on(name: str, fused: bool):
        (scratch / name).mkdir(exist_ok=True)
        app = App(Places(scratch / name), Settings(semantic=SemanticSettings(fused, model)), Frontend())
        yield app
        await app.close()

    samples = [each for path in sorted(data.rglob("locomo*.json")) for each in json.loads(path.read_bytes())]
    folders = [
        f.parent for part in ("skill-retrieval", "skills") for f in sorted((data / part).rglob("SKILL.md"))
    ]
    retrieval._workspace(scratch / "skills", folders)
    figures = {}
    for name, fused in (("lexical", False), ("fused", True)):
        ranks = []
        for sample in samples:
            async with app_on(sample["sample_id"], fused) as app:
                await _add(app, locomo._sessions(sample["conversation"]))
                ranks += await _locomo_ranks(app, sample["qa"])
        figures[name] = {
            "locomo_questions": len(ranks),
            "locomo_first_five_percent": locomo._percent(ranks, 5),
            "locomo_first_percent": locomo._percent(ranks, 1),
        }
        async with app_on(f"paraphrases-{name}", fused) as app:
            await _add(app, locomo._sessions(samples[0]["conversation"]))
            figures[name] |= await _paraphrased_sessions(app)
            if fused:
                figures["cost"] = await _cost(app, locomo._sessions(samples[-1]["conversation"]))
        async with app_on("skills", fused) as app:
            await _index(app)
            figures[name] |= await _skills(app, data)
    return figures | {"paraphrases": len(PARAPHRASES)}


async def _add(app: App, sessions: list[dict]) -> None:
    file = app.places.root / "sessions.jsonl"
    file.write_text("".join(f"{json.dumps(session)}\n" for session in sessions))
    await app.log.import_file(file)
    await _index(app)


async def _index(app: App) -> None:
    if app.semantic:
        await app.semantic.index_all()


async def _rank(app: App, query: str, wanted: set[str]) -> float:
    hits = await app.search.find(query, 5)
    return next((rank for rank, hit in enumerate(hits, 1) if hit.session_id in wanted), float("inf"))


async def _locomo_ranks(app: App, questions: list[dict]) -> list[float]:
    ranks = []
    for question in questions:
        evidence = {f"session_{number}" for number in re.findall(r"D(\d+):", " ".join(question["evidence"]))}
        if question["category"] <= 4 and evidence:
            ranks.append(await _rank(app, question["question"], evidence))
    return ranks


async def _paraphrased_sessions(app: App) -> dict:
    await _add(app, [{"id": q, "messages": [{"role": "user", "content": t}]} for t, q in PARAPHRASES.items()])
    ranks = [await _rank(app, query, {query}) for query in PARAPHRASES.values()]
    return {"paraphrased_sessions_in_first_five": sum(r <= 5 for r in ranks), "and_first": ranks.count(1)}


async def _skills(app: App, data: Path) -> dict:
    recalls, offers = [], []
    for line in (data / "skill-retrieval/tasks.jsonl").read_text().splitlines():
        task = json.loads(line)
        found = {match.skill.name for match in await app.ranking.find(task["task"], 5)}
        recalls.append(len(found & set(task["skills"])) / len(task["skills"]))
        offers.append([m.skill.name in task["skills"] for m in await app.ranking.offer(task["task"])])
    return {
        "skill_recall_at_5": round(mean(recalls), 3),
        "tasks_offered_a_right_skill": sum(map(any, offers)),
        "offer_precision": round(mean(right for offer in offers for right in offer), 3),
    }


async def _cost(app: App, sessions: list[dict]) -> dict:
    start = time.process_time()
    await _add(app, [session | {"id": f"more-{session['id']}"} for session in sessions])
    rate = sum(len(session["messages"]) for session in sessions) / (time.process_time() - start)
    small = await _search_milliseconds(app)
    with closing(sqlite3.connect(app.places.private / "vectors.db")) as db, db:
        while (lacking := MANY_PASSAGES - db.execute("SELECT count(*) FROM passages").fetchone()[0]) > 0:
            columns = "session, position, vector"
            db.execute(f"INSERT INTO passages ({columns}) SELECT {columns} FROM passages LIMIT ?", (lacking,))
    return {
        "messages_indexed_per_cpu_second": round(rate),
        "search_cpu_ms": small,
        f"search_cpu_ms_with_{MANY_PASSAGES}_passages": await _search_milliseconds(app),
    }


async def _search_milliseconds(app: App) -> float:
    times = []
    for query in PARAPHRASES.values():
        start = time.process_time()
        await app.search.find(query, 5)
        times.append(time.process_time() - start)
    return round(median(times) * 1000, 1)
