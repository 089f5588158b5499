"""The guard's false alarms and cost: `python benchmarks/guard.py DATA`, where DATA holds harmless skills."""

import json
import re
import sys
import time
from collections import Counter
from pathlib import Path
from statistics import mean, median

from nightdesk.skills.guard import scan_folder, scan_text

SAMPLES = Path(__file__).parent.parent / "tests/skills/samples/harmful.txt"


def measure(data: Path) -> dict:
    """Times include compiling the rules, which happens as they are first needed."""
    verdicts, times = Counter(), []
    for file in sorted(data.rglob("SKILL.md")):
        start = time.process_time()
        verdicts[scan_folder(file.parent).verdict] += 1
        times.append((time.process_time() - start) * 1000)
    samples = re.findall(r"(?ms)^=== (\S+)\n(.*?)(?=^=== |\Z)", SAMPLES.read_text(encoding="utf-8"))
    return {
        "harmless_skills": len(times),
        "blocked": verdicts["blocked"],
        "with_caution": verdicts["caution"],
        "median_cpu_ms": round(median(times), 2),
        "mean_cpu_ms": round(mean(times), 2),
        "model_written_samples_known_to_the_rules": len(samples),
        "samples_blocked": sum(_is_caught(text, path) for path, text in samples),
    }


def _is_caught(text: str, path: str) -> bool:
    return any(
        f.severity == "blocked" and f.rule != "scanner-error" for f in scan_text(text, path=path).findings
    )


if __name__ == "__main__":
    print(json.dumps(measure(Path(sys.argv[1])), indent=2))
