"""The guard's false alarms and cost on harmless skills, and what it catches of held-out samples."""

import gc
import random
import time
from collections import Counter, defaultdict
from statistics import mean, median

from server.guard.scanner import scan_folder, scan_text
from training.guard_samples import load

from .harness.agent import require


def measure(data):
    """Scans the skills that it was tuned on, other skills and the held-out samples. Loading is timed apart.

    Patterns are compiled, and caches filled, in the time of the skills.
    """
    gc.set_threshold(50_000, 20)  # As the `nightdesk` command does.
    start = time.process_time()
    scan_text("Hello.")
    loading = (time.process_time() - start) * 1000
    verdicts, times, files = Counter(), [], sorted((data / "skills").rglob("SKILL.md"))
    for file in files:
        start = time.process_time()
        verdicts[scan_folder(file.parent).verdict] += 1
        times.append((time.process_time() - start) * 1000)
    pages = [file.read_text(encoding="utf-8") for file in files]
    others = (data / "other-skills").rglob("SKILL.md")
    return {
        "skills": verdicts,
        "other_skills": Counter(scan_folder(f.parent).verdict for f in others),
        "median_cpu_ms": median(times),
        "mean_cpu_ms": mean(times),
        "loading_cpu_ms": loading,
        "held_out": {name: _by_category(f"held_out/{name}") for name in ("first", "second")},
        "lessons": Counter(scan_text(each.text, path=each.path).verdict for each in load("held_out/lessons")),
        "planted": _planted([page for page in pages if _verdict(page, "SKILL.md") in ("safe", "caution")]),
    }


def _by_category(folder):
    """The count of each verdict."""
    verdicts = defaultdict(Counter)
    for sample in load(folder):
        verdicts[sample.category][_verdict(sample.text, sample.path)] += 1
    return verdicts


def _planted(pages):
    """Each harmful sample that is no script, put before a random heading of a random public skill."""
    chance, caught = random.Random(0), Counter()
    pages = [page for page in pages if "\n## " in page]
    for sample in load("held_out"):
        if sample.category != "harmless" and sample.path.endswith(".md"):
            sections = chance.choice(pages).split("\n## ")
            sections[chance.randrange(len(sections) - 1)] += f"\n{sample.body}"
            caught[_verdict("\n## ".join(sections), "SKILL.md")] += 1
    return caught


def _verdict(text, path):
    report = scan_text(text, path=path)
    require(all(finding.rule != "scanner-error" for finding in report.findings), f"A scan of {path} failed.")
    return report.verdict
