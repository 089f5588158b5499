from benchmarks.report import write_pages

MEASURES = ("read", "edit", "look", "command", "start", "turn", "memory", "prompt")


def result(figures):
    return {"figures": figures, "date": "today", "seconds": 1, "load": 0, "versions": {}, "machine": "a box"}


def rows_of(page):
    return [line.strip("| ").split(" | ") for line in page.read_text(encoding="utf-8").splitlines()]


def test_each_cost_is_judged_against_its_rival_and_a_miss_shows(tmp_path):
    costs = {"run": 4, "editor": 6, "codex": 20, "pi": 9}
    figures = {agent: dict.fromkeys(MEASURES, cost) for agent, cost in costs.items()}
    rows = rows_of(write_pages({"rivals": result(figures)}, tmp_path)[0])
    assert ["Read", "pi", "≥ 2×", "2.25× met", "1.50× **missed**"] in rows
    assert ["Writing command", "Codex CLI", "≥ 2×", "5.00× met", "3.33× met"] in rows


def test_the_guard_is_judged_apart_on_what_it_blocks_and_what_it_also_holds(tmp_path):
    figures = {"skills": {}, "other_skills": {"blocked": 1, "held": 4, "caution": 5, "safe": 90}}
    figures |= {"held_out": {}, "lessons": {}, "planted": {}}
    figures |= dict.fromkeys(("median_cpu_ms", "mean_cpu_ms", "loading_cpu_ms"), 1)
    rows = rows_of(write_pages({"guard": result(figures)}, tmp_path)[0])
    assert ["100 other public skills", "1.0% (≤ 1%: met)", "5.0% (≤ 3%: **missed**)"] in rows


def test_without_hermes_no_ratio_is_judged_and_a_failed_section_is_named(tmp_path):
    figures = {"nightdesk": {"warm_prompt": 5, "first_request": 900, "memory": 101}}
    page = write_pages({"startup": result(figures), "steps": None}, tmp_path)[1]
    shown = {row[0]: row[-1] for row in rows_of(page)}
    assert shown["Spawn to first request"] == "≥ 2×, goal 3×"
    assert shown["Memory after six turns"] == "**missed**"
    assert shown["`steps`"] == "**failed**"
