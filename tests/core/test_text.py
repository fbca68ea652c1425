import random

import pytest

from gitlearn.core import markdown, text
from gitlearn.core.detect.comments import durable_rule
from gitlearn.core.detect.corrections import may_correct
from gitlearn.core.detect.own_words import paragraphs
from gitlearn.core.guards.checks import inspect
from gitlearn.core.relate.grouping import group
from gitlearn.core.relate.pairs import related_pairs
from gitlearn.core.relate.relation import relate
from gitlearn.core.tools import RIVAL_TOOLS, interchangeable

PIECES = [
    *"`'’＇\"-.,:;!?()*_#+<>=\\/ \t\n\r。のー前ßİŉ½²٣😀\u0301\u200b\ufeff\0",
    *("`'`", "`''`", "`’`", "`-`", "`--`", "n'", "l'", "d'", "```", "- ", "1.5", "e.g."),
    *("Never ", "Always ", "From now on", "use ", "not ", "npm ", "yarn ", " because ", " "),
]


@pytest.mark.parametrize("seed", range(5))
def test_no_text_crashes_the_word_readers(seed):
    rng = random.Random(seed)
    texts = ["".join(rng.choices(PIECES, k=rng.randint(0, 12))) for _ in range(300)]
    for one, other in zip(texts, reversed(texts), strict=True):
        assert relate(one, one).kind == "duplicate"
        assert relate(one, other) == relate(other, one)
        assert "".join("".join(text.sentences(one)).split()) == "".join(one.split())
        for read in (text.derive_title, inspect, durable_rule, may_correct):
            read(one)
    assert sorted(place for found in group(texts, 0.6) for place in found) == list(range(300))
    assert all(i < j for i, j, _ in related_pairs(texts))


def test_a_backticked_apostrophe_is_a_word():
    assert relate("Escape `'` in SQL.", "escape `’` in SQL").kind == "duplicate"
    assert relate("Quote strings with `'`.", 'Quote strings with `"`.') is None


@pytest.mark.parametrize(
    "expected",
    [
        ["Pin tools, e.g. ruff, mypy etc. in CI.", "Then push."],
        ["Run `a. b` first.", "(It is quick.)", "Done"],
        ["*Never guess.*", "Ask."],
    ],
)
def test_files_and_chat_are_split_into_the_same_sentences(expected):
    paragraph = " ".join(expected)
    assert text.sentences(paragraph) == expected
    assert [sentence.text for sentence in next(paragraphs(paragraph))] == expected


def test_a_fence_closes_only_on_as_many_of_its_own_marks():
    lines = ["a", "````md", "```", "~~~~", "`````", "b"]
    assert markdown.in_code(lines) == [False, True, True, True, True, False]
    assert markdown.open_fence(lines[:4]) == "````"


@pytest.mark.parametrize("fence", ['"""', "     ```"])
def test_chat_has_looser_fences(fence):
    assert markdown.in_code([fence, "x", fence, "y"], chat=True) == [True, True, True, False]
    assert not any(markdown.in_code([fence, "x", fence, "y"]))


def test_rival_tools_conflict_and_stand_in_for_each_other():
    for first, second, *_ in RIVAL_TOOLS:
        assert interchangeable(first, second)
        assert relate(f"Use {first} in CI.", f"Use {second} in CI.").kind == "conflict"


@pytest.mark.parametrize(("saved", "end"), [("", "\n"), ("a\r\nb\n", "\r\n"), ("a\nb\r\n", "\n")])
def test_the_first_line_sets_the_line_ending(saved, end):
    assert text.line_ending(saved) == end
