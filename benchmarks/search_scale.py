"""Append rate, store size and search times on a large log, made of runs of lines from real source files.

    python benchmarks/search_scale.py SOURCE_FOLDER [--messages N] [--keep FOLDER]

`--keep` builds the store in FOLDER, or measures the searches alone if it is already there.
"""

import argparse
import asyncio
import json
import os
import random
import re
import shutil
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

from nightdesk.context.log import SessionLog
from nightdesk.context.search import SessionSearch
from nightdesk.core.messages import Message
from nightdesk.core.places import Places

PER_SESSION, ROUNDS, SYMBOLS = 100, 10, 5
CHINESE = [
    "清空缓存之后页面才能正常显示。",
    "今晚的部署推迟到明天上午。",
    "日志里没有任何报错信息。",
    "访问令牌每小时刷新一次。",
    "这个接口的返回值需要再检查一遍。",
    "请把单元测试补充完整。",
]
PLANTED = {
    "Our tamarillo release stalled because a Postgres migration kept its lock; a lock timeout cured it.": [
        "tamarillo",
        "why did the tamarillo release stall?",
        "how did we cure the postgres migration lock",
        "tamari",
    ],
    "Moved fetchInvoiceTotal into the billing module.": ["fetch_invoice_total", "InvoiceTotal"],
    "Look at lib/axolotl/cli.py, it won't accept --defenestrate.": ["lib/axolotl/cli.py", "--defenestrate"],
    "昨天半夜出现了雪崩。": ["雪崩", "半夜"],
    "The file handler returns a value error on the default config path.": [
        '"file handler returns a value error"',
        "file handler returns value error default config path",
    ],
}
"""Messages among the oldest, each with queries that should find it first. The last has only common words."""
QUERIES = {
    "rare": ["tamarillo", "axolotl", "defenestrate", "fetchInvoiceTotal"],
    "common": ["self", "return", "the", "if"],
    "several_words": ["connection timeout", "file path error", "session token", "read config file"],
    "question": [
        "why does the request return None when the response type is not set?",
        "how do we parse args",
    ],
    "prefix": ["conf*", "sess*", "pars*", "time*"],
    "chinese": ["缓存", "部署", "日志", "令牌"],
}


def measure(source: Path, messages: int = 100_000, keep: Path | None = None) -> dict:
    with tempfile.TemporaryDirectory() as scratch:
        folder = keep or Path(scratch)
        (folder / "workspace").mkdir(parents=True, exist_ok=True)
        with patch.dict(os.environ, NIGHTDESK_HOME=str(folder / "home")):
            places = Places(folder / "workspace")
            built = {} if places.private.exists() else asyncio.run(_build(places, source, messages))
            return built | asyncio.run(_search(places))


def _texts(source: Path, count: int) -> Iterator[str]:
    lines = [
        line.strip()
        for path in sorted(source.rglob("*.py"))
        for line in path.read_text("utf-8", "replace").splitlines()
        if len(line) < 200 and re.search("[A-Za-z]{3}", line)
    ]
    rng = random.Random(0)
    planted = {PER_SESSION * number + 10: text for number, text in enumerate(PLANTED)}
    for number in range(count):
        start = rng.randrange(len(lines) - 12)
        chosen = lines[start : start + rng.randint(1, 12)] + (
            [rng.choice(CHINESE)] if number % 50 == 25 else []
        )
        yield planted.get(number) or "\n".join(chosen)


async def _build(places: Places, source: Path, count: int) -> dict:
    """One append at a time, each awaited. The clock stops once all of them are indexed."""
    texts, log = list(_texts(source, count)), SessionLog(places)
    wall, cpu = time.perf_counter(), time.process_time()
    for number, text in enumerate(texts):
        if number % PER_SESSION == 0:
            session = await log.create("", [], session_id=f"s{number // PER_SESSION}")
        await session.append(Message(role="assistant" if number % 2 else "user", text=text))
    await log.close()
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    stored = sum(path.stat().st_size for path in places.private.glob("*.db*"))
    return {
        "messages": count,
        "appends_per_second": round(count / wall),
        "append_cpu_ms": round(1000 * cpu / count, 3),
        "bytes_per_text_byte": round(stored / sum(len(text.encode()) for text in texts), 2),
    }


async def _search(places: Places) -> dict:
    log, search = SessionLog(places), SessionSearch(places)

    async def find(query: str) -> None:
        await search.find(query, 10)

    async def find_and_locate(query: str) -> None:
        for hit in await search.find(query, SYMBOLS):
            await log.locate(hit.session_id, hit.message_id, query)

    result: dict = {"search": {name: await _time(find, queries) for name, queries in QUERIES.items()}}
    every = [query for queries in QUERIES.values() for query in queries]
    shutil.rmtree(places.private / "transcripts", ignore_errors=True)
    result["search_and_first_locate"] = await _time(find_and_locate, every, rounds=1)
    result["search_and_locate"] = await _time(find_and_locate, every)
    result["planted_not_first"] = [
        query
        for number, queries in enumerate(PLANTED.values())
        for query in queries
        if [hit.session_id for hit in await search.find(query, SYMBOLS)][:1] != [f"s{number}"]
    ]
    await search.close()
    await log.close()
    return result


async def _time(run, queries: list[str], rounds: int = ROUNDS) -> dict:
    times, cpu = [], time.process_time()
    for query in queries * rounds:
        start = time.perf_counter()
        await run(query)
        times.append(1000 * (time.perf_counter() - start))
    times.sort()
    return {
        "p50_ms": round(times[len(times) // 2], 1),
        "p95_ms": round(times[int(len(times) * 0.95)], 1),
        "mean_cpu_ms": round(1000 * (time.process_time() - cpu) / len(times), 1),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("source", type=Path)
    parser.add_argument("--messages", type=int, default=100_000)
    parser.add_argument("--keep", type=Path)
    print(json.dumps(measure(**vars(parser.parse_args())), indent=2, ensure_ascii=False))
