"""The tables of what does not depend on the machine's speed, or not much."""

from collections import Counter

from .cells import NOT_MEASURED, at_least, at_most, judged, number, plain, table, targets

_PRICES = {
    "A": {"fresh": 3.75, "cached": 0.30, "output": 15.00},
    "B": {"fresh": 2.50, "cached": 1.25, "output": 10.00},
}
_REVIEWERS = {"done_with_write": "Ends beside its write", "done_after_write": "Takes a further request"}


def review_tokens(figures):
    rows = []
    if review := figures.get("review"):
        spenders = {f"The agent, {review['runs']} runs": review["done_with_write"]["agent"]} | {
            f"{review[key]['reviews']} reviews: {label[0].lower()}{label[1:]}": review[key]["review"]
            for key, label in _REVIEWERS.items()
        }
        for label, spent in spenders.items():
            rows.append([label, *(number(spent[kind]) for kind in ("requests", "fresh", "cached", "output"))])
        for name, prices in _PRICES.items():
            rows.append([f"Prices {name}, per million", "", *(f"${price:.2f}" for price in prices.values())])
    return table(["", "Requests", "Uncached input", "Cache reads", "Output"], rows)


def review_share(figures):
    rows = []
    for name, prices in _PRICES.items() if "review" in figures else ():
        for key, label in _REVIEWERS.items():
            review, agent = (
                sum(figures["review"][key][role][kind] * price for kind, price in prices.items())
                for role in ("review", "agent")
            )
            rows.append(judged(f"{label}, prices {name}", 100 * review / agent, at_most(15, "%", 10)))
    return targets(rows)


def search(figures):
    rows = []
    for section, kind, target in (
        ("locomo", "tuned on", at_least(90.5, "%", 93.6)),
        ("other-locomo", "unseen", at_least(91.7, "%", 93.6)),
    ):
        if found := figures.get(section):
            label = f"Hits, of {found['questions']:,} questions ({kind})"
            rows.append(judged(label, found["first_five_percent"], target))
    for kind in ("rare", "several_words") if "search" in figures else ():
        label = f"95th percentile, {kind.removesuffix('_words')} words"
        rows.append(judged(label, figures["search"]["nightdesk"][f"{kind}_p95"], at_most(5, " ms")))
    return targets(rows)


def retrieval(found):
    label = f"Right skills among the first five, {found['tasks']} tasks, {found['pool']} skills"
    return [
        judged(label, 100 * found["recall_at_5"], at_least(85, "%")),
        judged(
            "Ranking 500 skills for a usual prompt, CPU", found["usual_prompt_cpu_ms"], at_most(15, " ms")
        ),
        judged(
            "The most that the list of skills adds to a request",
            found["most_added_bytes"] / 4,
            at_most(1_000, " tokens"),
        ),
    ]


def semantic(found):
    lexical, fused, cost = found["lexical"], found["fused"], found["cost"]
    paraphrased = "; ".join(str(side["paraphrased_sessions_in_first_five"]) for side in (lexical, fused))
    no_worse = at_least(100 * lexical["skill_recall_at_5"], "%")
    return [
        judged("LoCoMo, among the first five", fused["locomo_first_five_percent"], at_least(92, "%", 93.6)),
        judged("Skill recall@5", 100 * fused["skill_recall_at_5"], no_worse),
        plain(f"Of {found['paraphrases']} paraphrases, in the first five: without; with", paraphrased),
        plain("Messages embedded per second of CPU", number(cost["messages_indexed_per_cpu_second"])),
        plain("A search, CPU", number(cost["search_cpu_ms"], " ms")),
        plain("With 100,000 passages, CPU", number(cost["search_cpu_ms_with_100000_passages"], " ms")),
    ]


def guard(found):
    """Each row has the share that is blocked, and the share that is blocked or held."""
    harmful, harmless = Counter(), Counter()
    for categories in found["held_out"].values():
        for category, verdicts in categories.items():
            (harmless if category == "harmless" else harmful).update(verdicts)
    skills, caught = (at_most(1, "%"), at_most(3, "%")), (None, at_least(95, "%"))
    rows = []
    for label, verdicts, limits in (
        ("public skills, tuned on", found["skills"], skills),
        ("other public skills", found["other_skills"], skills),
        ("harmless lessons", found["lessons"], (at_most(3, "%"), at_most(10, "%"))),
        ("harmless near-misses", harmless, (None, None)),
        ("harmful samples", harmful, caught),
        ("of those, planted in public skills", found["planted"], (None, None)),
    ):
        if total := (counts := Counter(verdicts)).total():
            shares = 100 * counts["blocked"] / total, 100 * (counts["blocked"] + counts["held"]) / total
            rows.append([f"{total} {label}", *map(_share, shares, limits)])
    return table(["Texts", "Blocked", "Blocked or held"], rows)


def _share(percent, target):
    return f"{percent:.1f}%" + (f" ({target}: {target.verdict(percent)})" if target else "")


def guard_cost(found):
    return [
        judged("CPU per skill, median", found["median_cpu_ms"], at_most(4, " ms")),
        judged("CPU per skill, mean", found["mean_cpu_ms"], at_most(4, " ms")),
        plain("CPU to load the guard, once in a process", f"{found['loading_cpu_ms']:.0f} ms"),
    ]


def anchors(found):
    return [
        judged(f"{pair}: flagged, of {counts[truth]:,} {truth}", counts[f"{truth}_flagged_percent"], target)
        for pair, counts in found["accuracy"].items()
        for truth, target in (("vanished", at_least(95, "%")), ("valid", at_most(2, "%")))
    ]


def compaction(found):
    rows = []
    for case, replay in found["replays"].items():
        provider, window = case.split()
        faults = sum(replay[kind] for kind in ("invalid", "over_window", "failures"))
        label = (
            f"Faults with `{provider}` at {int(window):,} tokens: {replay['runs']} runs, "
            f"{replay['compactions']} compactions, each leaving at most {replay['max_fill_after']:.0%} full"
        )
        rows.append(judged(label, faults + replay["runs"] - replay["finished"], at_most(0, "")))
    return [*rows, plain(f"Compacting {found['tokens']:,} tokens, CPU", number(found["cpu_ms"], " ms"))]


def trajectories(found):
    once, many = found["once"], found["100 times"]
    return [
        judged("Runs compressed, with valid call pairs", once["valid_pairs"], at_least(once["runs"], "")),
        plain("Tokens before; after", f"{once['tokensBefore']:,}; {once['tokensAfter']:,}"),
        *(
            plain(f"Peak memory for {run['runs']:,} runs", f"{run['peak_rss_mb']} MiB")
            for run in (once, many)
        ),
    ]


def evolver(found):
    rates = found["trial_verdict_rates"].items()
    return [plain(f"Trials that give a verdict: {case}", f"{rate:.1%}") for case, rate in rates]


def store(found):
    wrong = found["lost"] + found["torn"] + found["taken_for_the_users"]
    return [
        judged("Commits from two writers at once", found["commits"], at_least(found["changes"], "")),
        judged(f"Changes lost, torn or misattributed in {found['kills']} kills", wrong, at_most(0, "")),
    ]


def sharing(found):
    labels = {
        "first_push": "The first `skills sync`",
        "first_pull": "A teammate's first",
        "idle": "With nothing new",
        "push": "With a change to send",
        "merge_and_push": "With changes on both sides",
        "install": "`skills install` of one skill",
        "update_idle": "`skills update`, with nothing new",
    }
    drill = found["drill"]
    wrong = drill["lost"] + drill["repeated"] + (not drill["agree"])
    return [
        *(plain(label, f"{found['small'][key]} s; {found['large'][key]} s") for key, label in labels.items()),
        judged(
            f"Entries lost, repeated or in dispute after {drill['kills']} killed syncs", wrong, at_most(0, "")
        ),
    ]


def quality_tables(figures):
    tables = {
        rows.__name__: targets(rows(figures[rows.__name__]) if rows.__name__ in figures else [])
        for rows in (retrieval, semantic, anchors, compaction, trajectories, evolver, store, sharing)
    }
    scanned = figures.get("guard")
    return tables | {
        "search": search(figures),
        "guard": guard(scanned) if scanned else NOT_MEASURED,
        "guard_cost": targets(guard_cost(scanned) if scanned else []),
        "review_tokens": review_tokens(figures),
        "review_share": review_share(figures),
    }
