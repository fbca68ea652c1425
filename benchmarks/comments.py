"""How well the comment filter tells durable rules from one-off remarks.

    python benchmarks/comments.py --data DIR

DIR/comments.jsonl has one {"text", "label"} a line, labelled "durable" or "one-off". The filter was
developed on the even-numbered lines; the odd-numbered ones are held out.
"""

from __future__ import annotations

import argparse
import json
import re
from collections.abc import Callable
from pathlib import Path

from gitlearn.core.comments import durable_rule

CUE_WORDS = re.compile(
    r"\b(?:always|never|avoid|prefer|convention|usually|generally|typically|best practice"
    r"|we use|we don't|from now on|going forward|in the future)\b",
    re.I,
)
# Each answers with something true for a comment that it takes for a rule.
FILTERS: dict[str, Callable[[str], object]] = {
    "cue words": CUE_WORDS.search,
    "no model": durable_rule,
}
PARTS = {"all": slice(None), "development": slice(1, None, 2), "held out": slice(0, None, 2)}


def scores(kept: list[bool], durable: list[bool]) -> tuple[float, float, float]:
    """Precision, recall and F1."""
    hits = sum(a and b for a, b in zip(kept, durable, strict=True))
    if not hits:
        return 0, 0, 0
    return hits / sum(kept), hits / sum(durable), 2 * hits / (sum(kept) + sum(durable))


def report(filters: dict[str, Callable[[str], object]], rows: list[dict[str, str]]) -> None:
    durable = [row["label"] == "durable" for row in rows]
    print(f"{'filter':12}{'part':13}{'comments':>9}{'precision':>11}{'recall':>8}{'F1':>6}")
    for name, keeps in filters.items():
        kept = [bool(keeps(row["text"])) for row in rows]
        for part, lines in PARTS.items():
            precision, recall, f1 = scores(kept[lines], durable[lines])
            print(f"{name:12}{part:13}{len(kept[lines]):9}{precision:11.2f}{recall:8.2f}{f1:6.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, required=True, metavar="DIR")
    path = parser.parse_args().data / "comments.jsonl"
    if not path.is_file():
        parser.error(f"{path} does not exist: give the folder that holds comments.jsonl.")
    with path.open(encoding="utf-8-sig") as lines:
        report(FILTERS, [json.loads(line) for line in lines if line.strip()])


if __name__ == "__main__":
    main()
