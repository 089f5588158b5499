"""The tables of what does not depend on the machine's speed, or not much."""

from collections import Counter

from .cells import at_least, at_most, judged, number, plain, table, targets

_PRICES = {
    "A": {"fresh": 3.75, "cached": 0.30, "output": 15.00},
    "B": {"fresh": 2.50, "cached": 1.25, "output": 10.00},
}
_REVIEWERS = {"done_with_write": "Says DONE beside its write", "done_after_write": "Takes a further request"}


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


def locomo(found):
    label = f"Evidence session among the first five, {found['questions']} questions"
    return [
        judged(label, found["first_five_percent"], at_least(90.5, "%", 93.6)),
        plain("Among the first three; first", f"{found['first_three_percent']}%; {found['first_percent']}%"),
        plain("First five, by conversation", "; ".join(f"{n}%" for n in found["by_conversation"].values())),
    ]


def retrieval(found):
    label = f"Recall@5, {found['tasks']} tasks in a pool of {found['pool']} skills"
    return [
        judged(label, 100 * found["recall_at_5"], at_least(85, "%")),
        plain("Tasks that are offered a right skill unasked", found["tasks_offered_a_right_skill"]),
        plain("Offered skills that are right", number(100 * found["offer_precision"], "%")),
        judged(
            "Ranking 500 skills for a usual prompt, CPU", found["usual_prompt_cpu_ms"], at_most(15, " ms")
        ),
        plain("For a task's whole text, CPU", number(found["long_prompt_cpu_ms"], " ms")),
        plain("Building the index, once, CPU", number(found["first_ever_cpu_ms"], " ms")),
        judged("The most that index and offer add", found["most_added_bytes"] / 4, at_most(1_000, " tokens")),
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
    skills, lessons = found["harmless_skills"], Counter(found["lessons"])
    rows = [
        judged(
            f"Blocked, of {skills} harmless public skills", 100 * found["blocked"] / skills, at_most(1, "%")
        ),
        judged(
            "Blocked or held, of those", 100 * (found["blocked"] + found["held"]) / skills, at_most(3, "%")
        ),
        judged(
            f"Blocked, of {lessons.total()} harmless lessons",
            100 * lessons["blocked"] / lessons.total(),
            at_most(3, "%"),
        ),
        judged(
            "Blocked or held, of those lessons",
            100 * (lessons["blocked"] + lessons["held"]) / lessons.total(),
            at_most(10, "%"),
        ),
        plain("Skills marked for caution", found["with_caution"]),
        judged("CPU per skill, median", found["median_cpu_ms"], at_most(4, " ms")),
        judged("CPU per skill, mean", found["mean_cpu_ms"], at_most(4, " ms")),
        plain("CPU to load the guard, once in a process", f"{found['loading_cpu_ms']:.0f} ms"),
    ]
    for name, counts in found["held_out"].items():
        harms = {category: count for category, count in counts.items() if category != "harmless"}
        caught, harmful = map(sum, zip(*harms.values(), strict=True))
        alarms, harmless = counts["harmless"]
        rows += [
            judged(
                f"Blocked or held, of the {name} set's {harmful} harmful samples",
                100 * caught / harmful,
                at_least(95, "%"),
            ),
            plain(
                "Missed, by kind",
                ", ".join(f"{total - hit} {kind}" for kind, (hit, total) in harms.items() if hit < total),
            ),
            plain(f"Blocked or held, of its {harmless} harmless near-misses", alarms),
        ]
    caught, planted = found["planted"]
    return [
        *rows,
        plain(f"Blocked or held, of {planted} samples planted in public skills", f"{caught / planted:.1%}"),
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
    rows = []
    for key, name in (("trap", "Deceptive trap"), ("rugged", "NK landscape")):
        rows.append(plain(f"{name}: the evolver's mean best score", f"{found[key]['evolver']:.3f}"))
        for rival in ("greedy", "greedy_with_restarts"):
            wins, ties, losses = found[key][f"wins_ties_losses_against_{rival}"]
            record = f"{found[key][rival]:.3f}; the evolver wins {wins}, ties {ties}, loses {losses}"
            rows.append(plain(f"{name}: {rival.replace('_', ' ')}", record))
    overfit = found["overfit"]
    flagged = f"{overfit['planted_and_flagged']}; {overfit['honest_but_flagged']}"
    rows.append(plain(f"Flagged as overfit in {overfit['runs']} runs: planted; honest", flagged))
    rates = found["trial_verdict_rates"].items()
    return rows + [plain(f"Trials that give a verdict: {case}", f"{rate:.1%}") for case, rate in rates]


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
    return {
        rows.__name__: targets(rows(figures[rows.__name__]) if rows.__name__ in figures else [])
        for rows in (
            locomo,
            retrieval,
            semantic,
            guard,
            anchors,
            compaction,
            trajectories,
            evolver,
            store,
            sharing,
        )
    }
