"""Measure the relation function and the guards.

    python benchmarks/relation.py --data DIR

DIR holds pairs.jsonl ({a, b, label, origin}, model-labelled) and rules.jsonl ({title, body}).
The even-numbered lines of pairs.jsonl were read while tuning; the odd ones are held out.
"""

from __future__ import annotations

import argparse
import json
import random
import re
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from gitlearn.core.guards import inspect
from gitlearn.core.pairs import related_pairs
from gitlearn.core.relation import relate

Row = dict[str, str]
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


def mixed(bodies: list[str]) -> list[str]:
    """A large store: each rule joins the first half of one real rule to the second of another."""
    halves = [
        (words[: len(words) // 2], words[len(words) // 2 :]) for words in map(str.split, bodies)
    ]
    choose = random.Random(0).choice
    return [" ".join(choose(halves)[0] + choose(halves)[1]) for _ in range(STORE_SIZE)]


def load(path: Path) -> list[Row]:
    with path.open(encoding="utf-8-sig") as lines:
        return [json.loads(line) for line in lines if line.strip()]


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure the relation function and the guards.")
    parser.add_argument("--data", type=Path, required=True, metavar="DIR")
    data = parser.parse_args().data
    try:
        pairs, rules = load(data / "pairs.jsonl"), load(data / "rules.jsonl")
    except OSError as error:
        parser.error(f"{error}: --data must hold pairs.jsonl and rules.jsonl")
    bodies = [rule["body"] for rule in rules]
    store = mixed(bodies)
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
