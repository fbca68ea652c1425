"""How often a search finds the right rule, and how well embeddings tell related rules apart.

    python benchmarks/retrieval.py --data DIR

DIR holds rules.jsonl ({id, title, body}), queries.jsonl ({query, rule_id}) and pairs.jsonl
({a, b, label}, model-labelled). It needs the `semantic` extra, and downloads the model.
"""

from __future__ import annotations

import random
import tempfile
from pathlib import Path

from scratch import Row, data_parser, learning_id, load, repository

from gitlearn import Learnings
from gitlearn.adapters.models import embeddings
from gitlearn.core.relate.meaning import is_close
from gitlearn.core.relate.relation import relate


def report_search(store: Learnings, queries: list[Row], semantic: bool) -> None:
    ranks, given = [], 0
    for query in queries:
        right = learning_id(query["rule_id"])
        found = [learning.id for learning in store.search(query["query"], semantic=semantic)]
        ranks.append(found.index(right) + 1 if right in found else 0)
        context = store.context(query["query"], semantic=semantic, dry_run=True)
        given += any(learning.id == right for learning in context.patterns)
    print(
        f"| {'With embeddings' if semantic else 'Lexical'} | "
        f"{sum(map(bool, ranks)) / len(ranks):.3f} "
        f"| {sum(1 / rank for rank in ranks if rank) / len(ranks):.3f} | {given / len(ranks):.3f} |"
    )


def report_pairs(pairs: list[Row], rules: list[Row]) -> None:
    embedder = embeddings.load(embeddings.download(embeddings.DEFAULT_MODEL))

    def related(a: str, b: str) -> bool:
        [cosine] = embedder.cosines(embedder.embed(a), embedder.embed(b))
        return relate(a, b) is not None or is_close(a, b, cosine)

    right = [related(p["a"], p["b"]) == (p["label"] != "distinct") for p in pairs]
    print(f"\nPairs right about related or not, with embeddings: {sum(right) / len(right):.1%}")
    pick = random.Random(0).sample
    chance = [related(*(rule["body"] for rule in pick(rules, 2))) for _ in range(1000)]
    print(f"Random pairs of rules called related: {sum(chance) / len(chance):.1%}")


def main() -> None:
    data = data_parser(__doc__).parse_args().data
    rules, queries = load(data / "rules.jsonl"), load(data / "queries.jsonl")
    print("| Search | Recall@10 | MRR@10 | Given by context |")
    print("|-|-|-|-|")
    with tempfile.TemporaryDirectory() as folder:
        store = Learnings(repository(Path(folder), rules))
        for semantic in (False, True):
            report_search(store, queries, semantic)
    report_pairs(load(data / "pairs.jsonl"), rules)


if __name__ == "__main__":
    main()
