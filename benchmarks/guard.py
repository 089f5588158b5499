"""The guard's false alarms and cost on harmless skills, and what it catches of held-out samples."""

import time
from collections import Counter
from statistics import mean, median

from server.skills.guard import scan_folder, scan_text
from tests.skills.guard_samples import load


def measure(skills):
    """Times include compiling the rules, which happens as they are first needed."""
    verdicts, times = Counter(), []
    for file in sorted(skills.rglob("SKILL.md")):
        start = time.process_time()
        verdicts[scan_folder(file.parent).verdict] += 1
        times.append((time.process_time() - start) * 1000)
    return {
        "harmless_skills": len(times),
        "blocked": verdicts["blocked"],
        "with_caution": verdicts["caution"],
        "median_cpu_ms": median(times),
        "mean_cpu_ms": mean(times),
        "held_out": _held_out(),
    }


def _held_out():
    harmless, harmful = [], []
    for sample in load("held_out"):
        (harmless if sample.category == "harmless" else harmful).append(_is_caught(sample))
    return {
        "harmful": len(harmful),
        "caught": sum(harmful),
        "harmless": len(harmless),
        "alarms": sum(harmless),
    }


def _is_caught(sample):
    findings = scan_text(sample.text, path=sample.path).findings
    return any(finding.severity == "blocked" and finding.rule != "scanner-error" for finding in findings)
