from itertools import combinations

from hypothesis import given, settings
from hypothesis import strategies as st

from gitlearn.core.relate.pairs import MAX_PARTNERS, related_pairs
from gitlearn.core.relate.relation import relate

WORDS = "use never not tabs spaces run tests before after 2 4 seconds Redis cache `any` any , ; 测"
texts = st.lists(st.sampled_from(WORDS.split()), max_size=20).map(" ".join)


@settings(max_examples=300, deadline=None)
@given(st.lists(texts, max_size=MAX_PARTNERS + 1), st.sampled_from([0, 0.1, 0.6, 1]))
def test_finds_what_comparing_every_pair_finds(store, overlap):
    expected = [
        (i, j, relation)
        for (i, a), (j, b) in combinations(enumerate(store), 2)
        if (relation := relate(a, b, overlap))
    ]
    assert sorted(related_pairs(store, overlap), key=lambda pair: pair[:2]) == expected


def test_near_copies_give_few_pairs_and_hide_no_error():
    store = [f"Service s{number} needs a restart after deploys" for number in range(500)]
    store += ["Service s300 needs restarting after a deploy"]
    store += ["Service s400 never needs a restart after deploys"]

    found = list(related_pairs(store))

    assert len(found) <= MAX_PARTNERS * len(store)
    assert {(i, j, relation.kind) for i, j, relation in found if relation.sure} == {
        (300, 500, "duplicate"),
        (400, 501, "conflict"),
    }


def test_every_copy_is_paired_with_the_first():
    found = {(i, j) for i, j, _ in related_pairs(["Do it"] * 50)}
    assert found >= {(0, j) for j in range(1, 50)}
