import random
from collections import Counter

import pytest

from gitlearn.core.relate.grouping import group
from gitlearn.core.relate.relation import relate


def grouped(texts):
    return sorted(sorted(places) for places in group(texts, 0.6))


@pytest.mark.parametrize(
    "texts",
    [
        [
            "Use uv to install Python dependencies",
            "Install dependencies with uv",
            "Use uv for installing Python packages",
        ],
        [
            "Retry flaky calls with backoff",
            "When a call is flaky, retry with backoff",
            "Use backoff to retry flaky calls",
        ],
        [f"Use JWT for auth in the {name} service" for name in ("billing", "Orders", "users")],
        [f"Validate input at the boundary (APP-{number})" for number in (7, 81, 905)],
        ["部署前必须运行测试", "部署前要运行测试", "部署之前运行测试"],
    ],
)
def test_wordings_of_one_decision_are_one_group(texts):
    assert grouped(texts) == [[0, 1, 2]]


@pytest.mark.parametrize(
    ("frame", "sides"),
    [
        ("{} on Friday afternoons", ("Deploy", "Never deploy")),
        ("Cache results for {} minutes", (5, 60)),
        ("Keep {} replicas of the broker", (2, 5)),
        ("Use {} for the session cache", ("Redis", "Memcached")),
        ("We chose {} for the session cache", ("redis", "memcached")),
        ("Store user sessions in {}", ("redis", "postgres")),
        ("The session cache backend should be {}", ("Redis", "Memcached")),
        ("Prefer {} for config files", ("YAML over JSON", "JSON over YAML")),
        ("Run the linter {} the tests", ("before", "after")),
        ("{} the generated lock file", ("Commit", "Ignore")),
    ],
)
def test_opposed_decisions_stay_apart(frame, sides):
    texts = [f"{frame.format(side)}, ticket {n}" for side in sides for n in range(3)]
    assert grouped(texts) == [[0, 1, 2], [3, 4, 5]]


def test_a_vague_decision_is_no_bridge_between_opposed_ones():
    texts = ["Retry bounced mail"] * 3 + [f"Retry bounced mail {n} times" for n in (3, 8)]
    assert not any({3, 4} <= set(places) for places in grouped(texts))


def test_texts_without_terms_are_left_alone():
    assert grouped(["...", "!!!", "the"]) == [[0], [1], [2]]
    assert grouped([]) == []


def test_a_number_that_counts_something_is_an_amount():
    assert relate("Keep 2 replicas of the broker.", "Keep 5 replicas of the broker.").sure


@pytest.mark.parametrize("seed", range(3))
def test_themes_are_found_under_boilerplate_and_a_shared_template(seed):
    rng = random.Random(seed)
    fields = ["coupon", "address", "passport", "barcode", "invoice"]
    themes = [f"validate {field} fields against their schema" for field in fields]
    themes += [
        f"serialise {kind} with {tool}"
        for kind in ("events", "snapshots")
        for tool in ("Avro", "Protobuf")
    ]
    themes += ["quote shell variables", "pin image digests", "freeze clocks", "salt passwords"]
    openings = ["After a long design meeting with the platform team", "Having read the handbook"]
    labels = [rng.randrange(len(themes)) for _ in range(600)]
    texts = [
        f"{rng.choice(openings)}, {themes[label]} in service {rng.randrange(99)}. Nobody objected."
        for label in labels
    ]

    found = [Counter(labels[place] for place in places) for places in grouped(texts)]

    assert sorted(label for members in found for label in members) == list(range(len(themes)))
    assert len(found) == len(themes)
