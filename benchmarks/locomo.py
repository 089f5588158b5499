"""How often session search puts an evidence session among the first five, on LoCoMo's questions as typed.

The folder holds LoCoMo's JSON (snap-research/LoCoMo, CC BY-NC 4.0), whose authors labelled the evidence.
"""

import asyncio
import json
import os
import re
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import mean
from unittest.mock import patch

from server.context.log import SessionLog
from server.context.search import SessionSearch
from server.core.places import Places


def measure(data: Path) -> dict:
    samples = [
        sample for path in sorted(data.rglob("locomo*.json")) for sample in json.loads(path.read_bytes())
    ]
    if not samples:
        raise SystemExit(f"{data} holds no locomo*.json.")
    ranks, by_conversation, by_category = [], defaultdict(list), defaultdict(list)
    for sample in samples:
        with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, NIGHTDESK_HOME=f"{folder}/home"):
            for category, rank in asyncio.run(_ask(sample, Path(folder))):
                for group in (ranks, by_conversation[sample["sample_id"]], by_category[category]):
                    group.append(rank)
    return {
        "questions": len(ranks),
        "first_five_percent": _percent(ranks, 5),
        "first_three_percent": _percent(ranks, 3),
        "first_percent": _percent(ranks, 1),
        "by_conversation": {name: _percent(group, 5) for name, group in by_conversation.items()},
        "by_category": {name: _percent(group, 5) for name, group in sorted(by_category.items())},
    }


async def _ask(sample: dict, folder: Path) -> list[tuple[int, float]]:
    """Each question's category, and the rank of its best evidence session."""
    file = folder / "sessions.jsonl"
    file.write_text("".join(f"{json.dumps(session)}\n" for session in _sessions(sample["conversation"])))
    places = Places(folder)
    log, search = SessionLog(places), SessionSearch(places)
    await log.import_file(file)
    ranks = []
    for question in sample["qa"]:
        evidence = {f"session_{number}" for number in re.findall(r"D(\d+):", " ".join(question["evidence"]))}
        if question["category"] <= 4 and evidence:
            hits = await search.find(question["question"], 5)
            found = (rank for rank, hit in enumerate(hits, 1) if hit.session_id in evidence)
            ranks.append((question["category"], next(found, float("inf"))))
    await search.close()
    await log.close()
    return ranks


def _sessions(conversation: dict) -> list[dict]:
    def message(turn: dict) -> dict:
        role = "user" if turn["speaker"] == conversation["speaker_a"] else "assistant"
        return {"role": role, "content": f"{turn['speaker']}: {turn['text']} {turn.get('blip_caption', '')}"}

    return [
        {"id": name, "messages": [message(turn) for turn in turns]}
        for name, turns in conversation.items()
        if re.fullmatch(r"session_\d+", name)
    ]


def _percent(ranks: list[float], within: int) -> float:
    return round(100 * mean(rank <= within for rank in ranks), 1)
