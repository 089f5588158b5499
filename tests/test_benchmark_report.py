from xml.etree import ElementTree

from benchmarks.report import write_page


def startup(**sides):
    figures = {
        name: dict(zip(("warm_prompt", "first_request", "memory"), values, strict=True))
        for name, values in sides.items()
    }
    return {"figures": figures, "date": "today", "seconds": 1, "load": 0, "versions": {}, "machine": "a box"}


def verdicts(page):
    rows = [line.strip("| ").split(" | ") for line in page.read_text(encoding="utf-8").splitlines()]
    return {row[0]: row[-1] for row in rows}


def test_a_missed_target_shows_as_missed_in_the_table_and_the_chart(tmp_path):
    results = {"startup": startup(nightdesk=(5, 1_600, 95), hermes=(100, 3_000, 120))}
    shown = verdicts(write_page(results, tmp_path))
    assert shown["Warm prompt to request"] == "goal met"
    assert shown["Spawn to first request"] == "**missed**"
    assert shown["Memory after six turns"] == "met"
    words = list(ElementTree.parse(tmp_path / "performance.svg").getroot().itertext())
    assert {"20.0×", "1.9× missed"} <= set(words)


def test_without_hermes_no_ratio_is_judged_and_a_failed_section_is_named(tmp_path):
    shown = verdicts(write_page({"startup": startup(nightdesk=(5, 900, 101)), "steps": None}, tmp_path))
    assert shown["Spawn to first request"] == "≥ 2×, goal 3×"
    assert shown["Memory after six turns"] == "**missed**"
    assert shown["`steps`"] == "**failed**"
    assert not (tmp_path / "performance.svg").exists()
