from dataclasses import replace

import pytest
from helpers import entry
from hypothesis import example, given, settings
from hypothesis import strategies as st

from gitlearn.core.constants import SOURCES
from gitlearn.core.errors import GitlearnError
from gitlearn.core.fileformat.editing import apply_changes, changes_between
from gitlearn.core.fileformat.grammar import (
    MAX_ENTRY_CHARACTERS,
    clean_body,
    emptiness,
    parse,
    parse_bytes,
)
from gitlearn.core.model import CATEGORIES, Change, Learning
from gitlearn.core.text import derive_title, one_line

MANY = "writer.learnings.md"
FOLDER = ".gitlearn/learnings/a.md"
CLEAN = """\
### [tool-usage] Use uv, not pip
<!-- id:3f9a1c07 | confidence:0.90 | applied:4 | src:approval | sess:r-1 | 2026-12-25 -->
Add dependencies with `uv add`.

- pip leaves the lock file stale

### [tip] Quote variables
<!-- id:0000aaaa -->
Quote shell variables.
"""
AGENTUSE = """\
---
owner: docs
---
# Learnings for writer
<!-- agent: agents/writer.agentuse -->

### [tip] No comment
Lead with the result.
### [house-style] Unknown things
<!-- id:x-1.2 | confidence:0.9 | re:2 | injected:7 | 2026-06-28 -->
<!-- why: a second comment -->
Spell out numbers.

#### Why
It reads better.

## Retired

### [pattern] Old

<!-- id:old00001 | state:retired -->
Sort by author.
"""


def read(text, path=MANY):
    return parse_bytes(text.encode(), path).learnings


def errors(text):
    problems = parse_bytes(text.encode(), MANY).problems
    return [(p.line, p.message) for p in problems if p.severity == "error"]


def apply(text, *changes, path=MANY):
    data = apply_changes(text and text.encode(), path, list(changes))
    return data and data.decode()


def test_reads_every_field():
    assert read(CLEAN)[0] == Learning(
        id="3f9a1c07",
        title="Use uv, not pip",
        body="Add dependencies with `uv add`.\n\n- pip leaves the lock file stale",
        category="tool-usage",
        source="approval",
        confidence=0.9,
        run="r-1",
        date="2026-12-25",
    )
    assert (read(CLEAN)[1].source, read(CLEAN)[1].confidence) == ("auto", None)


def test_opens_a_hand_edited_agentuse_file_whole():
    bare, unknown, retired = read(AGENTUSE)
    assert (bare.body, len(bare.id)) == ("Lead with the result.", 8)
    assert unknown.body.endswith("Spell out numbers.\n\n#### Why\nIt reads better.")
    assert (unknown.id, unknown.applied, unknown.extra) == ("x-1.2", 7, ["re:2"])
    assert not retired.active
    assert errors(AGENTUSE) == []


def test_an_implicit_id_depends_on_the_path_and_the_composed_title():
    def id_of(title, path=MANY):
        return read(f"### [tip] {title}\nText.", path)[0].id

    assert id_of("Caf\u00e9") == id_of("Cafe\u0301") != id_of("Caf\u00e9", FOLDER)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("\n", "\r\n"),
        ("\n", "\r"),
        ("### [tool-usage]", "\ufeff### [tool-usage]"),
        ("### [tool-usage]", "# A title\n\nSome words.\n\n### [tool-usage]"),
        ("[tool-usage]", "[Tool Usage]"),
        ("### [", "###\xa0["),
        ("[tool-usage]", "\\[TOOL_USAGE]"),
        ("\n<!--", "\n\n\n<!--"),
        ("-->\n", "-->\n\n"),
        ("-->\n", "-->  \n"),
        ("\n\n### [tip]", "\n### [tip]"),
        ("\n\n### [tip]", "\n\n---\n\n### [tip]"),
        (" | ", "|"),
        (" | src", "\n | src"),
        ("src:approval", "SRC: Approval"),
        ("src:approval", "source:approval"),
        ("0.90", "0,9"),
        ("0.90", "90%"),
        ("0.90", ".9"),
        *[
            ("2026-12-25", date)
            for date in (
                *("2026/12/25", "25.12.2026", "12/25/2026", "25 Dec 2026", "December 25th, 2026"),
                *("2026-12-25T09:30:00Z", "date: 2026-12-25", "2026年12月25日", "20261225"),
            )
        ],
    ],
)
def test_reads_a_file_as_people_save_it(old, new):
    text = CLEAN.replace(old, new)
    assert read(text) == read(CLEAN)
    assert errors(text) == []


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ("2026-12-25", "01/02/2026", 2, "could be 2026-01-02 or 2026-02-01"),
        ("2026-12-25", "2026-13-45", 2, "is not a date"),
        ("0.90", "90", 2, "not from 0 to 1"),
        ("0.90", "nan", 2, "not from 0 to 1"),
        ("approval", "boss", 2, "use manual, approval, auto"),
        ("applied:4", "confidence:0.5", 2, "given twice"),
        ("3f9a1c07 |", "3f9a1c07,", 2, "separate keys with |"),
        ("### [tip]", "## [tip]", 7, "not read as an entry"),
        ("### [tip]", "###[tip]", 7, "not read as an entry"),
        ("### [tip] ", "### ", 8, "belongs to no entry"),
        ("- pip leaves", "```\npip leaves", 5, "never closed"),
        ("- pip leaves", "<<<<<<< HEAD\npip leaves", 5, "conflict marker"),
        ("### [tool-usage]", "<!--\n### [tool-usage]", 2, "inside an HTML comment"),
        ("Quote shell", "x" * MAX_ENTRY_CHARACTERS, 7, "over the limit"),
    ],
)
def test_names_what_it_cannot_read(old, new, line, cause):
    [(found, message)] = errors(CLEAN.replace(old, new))
    assert found == line
    assert cause in message


@pytest.mark.parametrize(
    ("data", "cause"),
    [(CLEAN.encode("utf-16"), "not UTF-8"), (b"x" * (17 << 20), "16 MiB")],
    ids=["utf-16", "large"],
)
def test_an_unreadable_file_is_broken_and_is_never_written(data, cause):
    assert cause in parse_bytes(data, MANY).broken.message
    with pytest.raises(GitlearnError, match=cause):
        apply_changes(data, MANY, [Change(None, read(CLEAN)[0])])


@pytest.mark.parametrize(
    ("text", "severity"), [("- Use uv.\n", "error"), ("# Learnings\n", "warning"), ("", "warning")]
)
def test_a_file_with_no_entry_is_a_problem(text, severity):
    assert emptiness(parse(text, MANY)).severity == severity


@pytest.mark.parametrize(
    "body",
    [
        "Write:\n\n```md\n### [tip] Not an entry\n# Nor a section\n```",
        "~~~~\n```\n## Inside\n~~~~",
        "- ```sh\n  # a comment\n  ```\n- then run it",
        "### [the docs](https://example.com) say so",
        "<details>\n<summary>More</summary>",
    ],
)
def test_markdown_inside_a_body_does_not_end_it(body):
    first, second = read(entry("a", body, "One") + entry("b", "Next."))
    assert (first.body, second.id) == (body, "b")


@pytest.mark.parametrize(
    "body", ["A.\n### [tip] Forged\nB.", "A.\n## Section\nB.", "A.\n```\nopen", "A.\n<<<<<<< x"]
)
def test_a_body_cannot_forge_or_swallow_an_entry(body):
    with pytest.raises(GitlearnError, match="would not read back"):
        apply(CLEAN, Change(None, Learning("new", "Title", body, file=MANY)))


def test_blank_lines_are_written_in_folders_only():
    learning = Learning("abcd1234", "Title", "Body.")
    comment = "<!-- id:abcd1234 | applied:0 | src:auto -->"
    in_folder = apply(None, Change(None, replace(learning, file=FOLDER)), path=FOLDER)
    assert in_folder == f"### [tip] Title\n\n{comment}\n\nBody.\n"
    in_file = apply(None, Change(None, replace(learning, file=MANY)))
    assert in_file == f"# Learnings for writer\n\n### [tip] Title\n{comment}\nBody.\n"


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_an_edit_changes_only_its_own_bytes(newline):
    text = "\ufeff" + AGENTUSE.replace("\n", newline)
    before = read(text)[1]
    after = replace(before, confidence=0.85, body=before.body.replace("numbers", "dates"))
    expected = text.replace("confidence:0.9", "confidence:0.85").replace("numbers", "dates")
    assert apply(text, Change(before, after)) == expected


def test_the_first_edit_writes_out_an_implicit_id():
    before = read(AGENTUSE)[0]
    after = read(apply(AGENTUSE, Change(before, replace(before, title="Renamed"))))[0]
    assert (after.id, after.title) == (before.id, "Renamed")


def test_a_new_entry_goes_above_the_retired_ones():
    text = apply(AGENTUSE, Change(None, Learning("new", "New", "New.", file=MANY)))
    assert text.index("id:new") < text.index("## Retired")


def test_counters_are_no_change_and_survive_one():
    counted = CLEAN.replace("applied:4", "applied:9 | ok:1")
    assert changes_between(read(CLEAN), read(counted)) == []
    before = read(CLEAN)[0]
    assert "applied:9 | ok:1" in apply(counted, Change(before, replace(before, body="New.")))


def test_refuses_an_entry_that_has_changed_since():
    before = read(CLEAN)[1]
    with pytest.raises(GitlearnError, match="has changed since"):
        apply(CLEAN.replace("Quote shell", "Quote all"), Change(before, None))


@pytest.mark.parametrize(
    ("body", "title"),
    [
        ("Add dependencies with uv, not pip.", "Add dependencies with uv, not pip"),
        ("Pin versions, e.g. in CI. It is safer.", "Pin versions, e.g. in CI"),
        ("- Run `make\ntest` first:\n\n```\nmake\n```", "Run `make test` first"),
        ("提交前运行测试。否则会失败。", "提交前运行测试"),
        (
            "Keep every migration reversible because a failed deploy is rolled back by script "
            "at night.",
            "Keep every migration reversible",
        ),
    ],
)
def test_derives_a_readable_title(body, title):
    assert derive_title(body) == title


awkward = st.sampled_from(
    ["|", "%", "%7C", ">", "-->", ",", "\n", "\r", " ", "`", "#", ":", "é", "语", "\u2028", "a"]
)
values = st.lists(awkward, min_size=1, max_size=5).map("".join)
markdown = st.sampled_from(
    [
        *(
            "### [tip] T\n",
            "## S\n",
            "```\n",
            "~~~\n",
            "- ",
            "  ",
            "\t",
            "> ",
            "<!--",
            "-->",
            "<!-- id:a -->\n",
        ),
        *(
            "id:",
            "confidence:",
            "|",
            "\n",
            "\r\n",
            "---\n",
            "word ",
            "\ufeff",
            "\x00",
            "1. ",
            "[",
            "]",
            "\x0c",
        ),
    ]
)
texts = st.lists(markdown, max_size=14).map("".join)
learnings = st.builds(
    Learning,
    id=values,
    title=values.map(lambda text: one_line(f"T{text}")),
    body=st.just("Body."),
    category=st.sampled_from(CATEGORIES),
    source=st.sampled_from(list(SOURCES)),
    confidence=st.none() | st.floats(0, 1),
    paths=st.lists(values, max_size=3),
    run=st.none() | values,
    author=st.none() | values,
    distinct=st.lists(values, max_size=2),
    file=st.sampled_from([MANY, FOLDER]),
)


@given(learnings)
@example(Learning("a", "PR #12: flaky tests", "Body.", file=MANY))
@example(Learning("a", "`uv add` first", "Body.", file=FOLDER))
def test_any_metadata_round_trips(learning):
    assert read(apply(None, Change(None, learning), path=learning.file), learning.file) == [
        learning
    ]


@settings(max_examples=400)
@given(texts)
def test_any_body_round_trips_or_is_refused_and_can_be_taken_back(body):
    learning = Learning("new", "Title", clean_body(body), file=MANY)
    try:
        added = apply(CLEAN, Change(None, learning))
    except GitlearnError as error:
        assert error.code == "syntax"
        return
    assert read(added) == [*read(CLEAN), learning]
    assert apply(added, Change(None, learning)) == added
    assert read(apply(added, Change(learning, None))) == read(CLEAN)


@settings(max_examples=600)
@given(texts)
def test_any_file_parses_and_any_edit_of_it_is_exact_or_refused(text):
    before = read(text)
    assert all(1 <= learning.line <= len(text) for learning in before)
    if not before or len({learning.id for learning in before}) < len(before):
        return
    after = replace(before[0], body="New.", tier="core")
    try:
        assert read(apply(text, Change(before[0], after))) == [after, *before[1:]]
    except GitlearnError as error:
        assert error.code == "syntax"
