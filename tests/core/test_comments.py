import pytest

from gitlearn.core.detect.comments import durable_rule, remembered


@pytest.mark.parametrize(
    "comment",
    [
        "Always cite sources",
        "Don't use jargon in intros",
        "Keep intros under 100 words from now on",
        "Use sentence case for headings.",
        "Avoid passive voice.",
        "Link to primary sources wherever possible.",
        "I think tests should assert on behaviour.",
        "Headlines should state the benefit.",
        "Every post needs a summary.",
        "We usually keep fixtures beside their tests.",
        "By convention, hooks start with `use`.",
    ],
)
def test_a_rule_is_kept(comment):
    assert durable_rule(comment) == comment


@pytest.mark.parametrize(
    "comment",
    [
        "",
        "fix the typo in paragraph two",
        "LGTM, thanks!",
        "Do we always need this?",
        "This is always true.",
        "Don't use jargon here.",
        "Don't worry about it.",
        "Avoid the second lookup.",
        "Use `total` instead.",
        "Keep this paragraph shorter.",
        "Never do that again.",
        "> Always cite sources\n\nDone.",
        "```suggestion\nAlways cite sources.\n```",
        "/remember Always cite sources",
    ],
)
def test_a_one_off_is_skipped(comment):
    assert durable_rule(comment) is None


def test_the_rule_is_taken_from_what_surrounds_it():
    comment = (
        "> Never mind the old text\r\n\r\nThanks! nit: always cite sources. Fix line 3.\r\n"
        "```suggestion\r\nNever guess.\r\n```\r\n"
    )
    assert durable_rule(comment) == "Always cite sources."


def test_remember_lines_count_only_outside_quotes_and_fences():
    comment = (
        "/remember Use UTC \r\n> /remember quoted\n```\n/remember fenced\n```\n"
        "try /remember inline\n/remembered no\n/remember\n<!--\n/remember hidden\n-->\n"
        "/Remember Cite `sources`"
    )
    assert remembered(comment) == ["Use UTC", "Cite `sources`"]


@pytest.mark.parametrize(
    ("comment", "durable"),
    [
        ("Migrations have to be reversible.", True),
        ("Public functions need docstrings.", True),
        ("In general this looks good to me.", False),
        ("Tests should pass once you rebase.", False),
        ("We usually get about 200 requests per second.", False),
        ("Let's avoid the extra allocation in this loop.", False),
    ],
)
def test_a_requirement_is_told_from_a_report(comment, durable):
    assert bool(durable_rule(comment)) == durable
