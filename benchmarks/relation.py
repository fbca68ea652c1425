"""Measure the relation function and the guards.

    python benchmarks/relation.py --data DIR

DIR holds pairs.jsonl ({a, b, label, origin}, model-labelled) and rules.jsonl ({title, body}).
The even-numbered lines of pairs.jsonl were read while tuning; the odd ones are held out.
"""

from __future__ import annotations

import re
import time
from collections import Counter
from collections.abc import Callable

from scratch import Row, data_parser, load, mixed

from gitlearn.core.guards.checks import inspect
from gitlearn.core.relate.pairs import related_pairs
from gitlearn.core.relate.relation import relate

Judge = Callable[[str, str], str]

STORE_SIZE = 10_000


def gitlearn(a: str, b: str) -> str:
    relation = relate(a, b)
    return relation.kind if relation else "distinct"


def agentuse(a: str, b: str) -> str:
    """A duplicate shares 60% of the smaller set of words that have five letters or more."""
    x, y = ({w for w in re.split(r"(?a)\W+", text.lower()) if len(w) > 4} for text in (a, b))
    return "duplicate" if x and y and len(x & y) >= 0.6 * min(len(x), len(y)) else "distinct"


def scores(outcomes: list[tuple[str, str]], kind: str) -> tuple[float, float, float]:
    """Precision, recall and F1 for one kind, from pairs of label and verdict."""
    right = outcomes.count((kind, kind))
    labelled = sum(label == kind for label, _ in outcomes)
    called = sum(verdict == kind for _, verdict in outcomes)
    return right / (called or 1), right / (labelled or 1), 2 * right / (called + labelled or 1)


def figures(judge: Judge, pairs: list[Row]) -> str:
    outcomes = [(pair["label"], judge(pair["a"], pair["b"])) for pair in pairs]
    precision, recall, _ = scores(outcomes, "duplicate")
    conflicts = [verdict for label, verdict in outcomes if label == "conflict"]
    right = sum((label == "distinct") == (verdict == "distinct") for label, verdict in outcomes)
    return (
        f"{precision:.2f} | {recall:.2f} | {conflicts.count('duplicate')} of {len(conflicts)} | "
        f"{scores(outcomes, 'conflict')[2]:.2f} | {right / len(pairs):.1%}"
    )


def report_pairs(pairs: list[Row]) -> None:
    subsets = {
        "all": pairs,
        "real": [pair for pair in pairs if pair["origin"] == "real"],
        "written": [pair for pair in pairs if pair["origin"] == "written"],
        "held out": pairs[::2],
    }
    print(
        "| Pairs | Rule | Duplicate precision | Duplicate recall | Conflicts called duplicates "
        "| Conflict F1 | Right about related or not |\n|-|-|-|-|-|-|-|"
    )
    for name, subset in subsets.items():
        for judge in (gitlearn, agentuse):
            print(f"| {name} ({len(subset)}) | {judge.__name__} | {figures(judge, subset)} |")


def report_store(name: str, texts: list[str]) -> None:
    start = time.process_time()
    found = Counter(relation.sure for _, _, relation in related_pairs(texts))
    seconds = time.process_time() - start
    print(f"{len(texts)} {name}: {found[True]} errors, {found[False]} warnings, {seconds:.2f} s")


def report_guards(name: str, texts: list[str]) -> None:
    start = time.process_time()
    flagged = sum(bool(inspect(text)) for text in texts)
    print(f"{len(texts)} {name}: {flagged} flagged by guards, {time.process_time() - start:.2f} s")


def main() -> None:
    data = data_parser(__doc__).parse_args().data
    pairs, rules = load(data / "pairs.jsonl"), load(data / "rules.jsonl")
    bodies = [rule["body"] for rule in rules]
    store = [rule["body"] for rule in mixed(rules, STORE_SIZE)]
    # First, so that its time includes filling the caches, as a lint's does.
    report_store("mixed rules", store)
    report_guards("mixed rules", store)
    template = "Service s{} needs a restart after deploys"
    report_store("templated rules", [template.format(number) for number in range(STORE_SIZE)])
    report_store("real rules", bodies)
    report_guards("real rules", [f"{rule['title']}\n{rule['body']}" for rule in rules])
    print()
    report_pairs(pairs)


if __name__ == "__main__":
    main()
