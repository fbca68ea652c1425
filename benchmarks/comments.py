"""How well the comment filter tells durable rules from one-off remarks.

    python benchmarks/comments.py --data DIR [--model PROVIDER/MODEL]

DIR/comments.jsonl has one {"text", "label"} a line, labelled "durable" or "one-off". The filter was
developed on the even-numbered lines; the odd-numbered ones are held out. A model is asked once a
comment, at GITLEARN_API_BASE if that is set.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from gitlearn.adapters.models.llm import Model
from gitlearn.core.errors import GitlearnError
from gitlearn.workflows.capture.comments import generalise

CUE_WORDS = re.compile(
    r"\b(?:always|never|avoid|prefer|convention|usually|generally|typically|best practice"
    r"|we use|we don't|from now on|going forward|in the future)\b",
    re.I,
)
# Each answers with something true for a comment that it takes for a rule.
FILTERS: dict[str, Callable[[str], object]] = {
    "cue words": CUE_WORDS.search,
    "no model": partial(generalise, model=None),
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
    parser.add_argument("--model", metavar="PROVIDER/MODEL")
    arguments = parser.parse_args()
    path = arguments.data / "comments.jsonl"
    if not path.is_file():
        parser.error(f"{path} does not exist: give the folder that holds comments.jsonl.")
    with path.open(encoding="utf-8-sig") as lines:
        rows = [json.loads(line) for line in lines if line.strip()]
    filters = dict(FILTERS)
    if arguments.model:
        model = Model(arguments.model, api_base=os.environ.get("GITLEARN_API_BASE"))
        filters["model"] = partial(generalise, model=model)
    try:
        report(filters, rows)
    except GitlearnError as error:
        sys.exit(error.message)


if __name__ == "__main__":
    main()
