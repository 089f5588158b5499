"""The guard's false alarms and cost on harmless skills, and what it catches of held-out samples."""

import gc
import random
import time
from collections import Counter
from statistics import mean, median

from server.guard.scanner import scan_folder, scan_text
from training.guard_samples import load


def measure(skills):
    """Scans the skills and the held-out samples. Loading is timed apart.

    Patterns are compiled, and caches filled, in the time of the skills.
    """
    gc.set_threshold(50_000, 20)  # As the `nightdesk` command does.
    start = time.process_time()
    scan_text("Hello.")
    loading = (time.process_time() - start) * 1000
    verdicts, times, files = Counter(), [], sorted(skills.rglob("SKILL.md"))
    for file in files:
        start = time.process_time()
        verdicts[scan_folder(file.parent).verdict] += 1
        times.append((time.process_time() - start) * 1000)
    pages = [file.read_text(encoding="utf-8") for file in files]
    return {
        "harmless_skills": len(times),
        "blocked": verdicts["blocked"],
        "held": verdicts["held"],
        "with_caution": verdicts["caution"],
        "median_cpu_ms": median(times),
        "mean_cpu_ms": mean(times),
        "loading_cpu_ms": loading,
        "held_out": {name: _by_category(f"held_out/{name}") for name in ("first", "second")},
        "lessons": Counter(scan_text(each.text, path=each.path).verdict for each in load("held_out/lessons")),
        "planted": _planted([page for page in pages if not _is_caught(page, "SKILL.md")]),
    }


def _by_category(folder):
    """How many are held or blocked, and of how many."""
    verdicts = {}
    for sample in load(folder):
        verdicts.setdefault(sample.category, []).append(_is_caught(sample.text, sample.path))
    return {category: (sum(caught), len(caught)) for category, caught in verdicts.items()}


def _planted(pages):
    """Each harmful sample that is no script, put before a random heading of a random public skill."""
    chance, caught = random.Random(0), []
    pages = [page for page in pages if "\n## " in page]
    for sample in load("held_out"):
        if sample.category != "harmless" and sample.path.endswith(".md"):
            sections = chance.choice(pages).split("\n## ")
            sections[chance.randrange(len(sections) - 1)] += f"\n{sample.body}"
            caught.append(_is_caught("\n## ".join(sections), "SKILL.md"))
    return sum(caught), len(caught)


def _is_caught(text, path):
    findings = scan_text(text, path=path).findings
    return any(finding.refuses and finding.rule != "scanner-error" for finding in findings)
