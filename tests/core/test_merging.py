"""The entry-wise merge driver."""

import random

import pytest
from helpers import RULES, entry

from gitlearn.core.fileformat.grammar import parse_bytes
from gitlearn.core.fileformat.merging import merge

PATH = "bot.learnings.md"
A, B, C = (entry(id, RULES[n]) for n, id in enumerate("abc"))
VALUES = {
    "title": ["One", "Two", "Three"],
    "body": ["Plain.", "Two\n\nparagraphs.", "```\n### [tip] quoted\n```"],
    "tier": ["pattern", "core"],
    "by": ["Ada", "Bob", "Cy"],
    "note": ["x", "y", "z"],
}


def merged(base, ours, theirs):
    result = merge(base.encode(), ours.encode(), theirs.encode(), PATH)
    return result and (result[0].decode(), result[1])


def written(entries, newline):
    text = "\n".join(["# Learnings\n", *(entry(id, **fields) for id, fields in entries.items())])
    return text.replace("\n", newline)


def read(text):
    learnings = parse_bytes(text.encode(), PATH).learnings
    return sorted((e.id, e.title, e.body, e.tier, e.author, e.extra) for e in learnings)


def random_entry(rng):
    return {name: rng.choice(values) for name, values in VALUES.items()}


def changed(rng, base, prefix):
    side = {id: dict(fields) for id, fields in base.items() if rng.random() > 0.15}
    for fields in side.values():
        if rng.random() < 0.4:
            name = rng.choice(list(VALUES))
            fields[name] = rng.choice(VALUES[name])
    return side | {f"{prefix}{n}": random_entry(rng) for n in range(rng.randrange(3))}


def three_way(base, ours, theirs):
    """The model: whoever changed a thing wins, and "clash" where both did."""
    if ours == theirs or theirs == base:
        return ours
    if ours == base:
        return theirs
    if not (isinstance(ours, dict) and isinstance(theirs, dict)):
        return "clash"
    fields = {name: three_way(base[name], ours[name], theirs[name]) for name in base}
    return "clash" if "clash" in fields.values() else fields


def test_random_edits_merge_as_the_model_does():
    rng, outcomes = random.Random(1), set()
    for _ in range(200):
        base = {f"b{n}": random_entry(rng) for n in range(rng.randrange(5))}
        sides = [base, changed(rng, base, "o"), changed(rng, base, "t")]
        newline = rng.choice(["\n", "\r\n"])
        model = {id: three_way(*(side.get(id) for side in sides)) for id in sides[1] | sides[2]}

        text, clashes = merged(*(written(side, newline) for side in sides))

        assert sorted(clashes) == sorted(id for id in model if model[id] == "clash")
        assert text.count("<<<<<<<") == len(clashes)
        assert text.count("\n") == text.count(newline)
        if not clashes:
            assert read(text) == read(written({i: f for i, f in model.items() if f}, newline))
        outcomes.add(bool(clashes))
    assert outcomes == {True, False}


def test_mangled_files_never_crash_it_or_lose_a_new_entry():
    rng, clean = random.Random(2), 0
    junk = ["```\n", "## Retired\n", "<!--", "-->", "\r", "---\n", "### [tip]\n", "\ufeff", "|", C]

    def mangled(text):
        for _ in range(rng.randrange(3)):
            place = rng.randrange(len(text) + 1)
            text = text[:place] + rng.choice(junk) + text[place + rng.choice([0, 0, 30]) :]
        return text

    for _ in range(600):
        base = mangled(A + B)
        sides = [base, mangled(base + entry("o", RULES[4])), mangled(base + entry("t", RULES[5]))]
        result = merged(*sides)
        if result and not result[1]:
            old, ours, theirs, new = ({row[0] for row in read(t)} for t in (*sides, result[0]))
            assert new == (ours & theirs) | ((ours | theirs) - old)
            clean += 1
    assert clean > 50


def test_counters_add_up_and_do_not_keep_a_removed_entry():
    base, ours, theirs = (entry("a", RULES[0], applied=n) for n in (2, 5, 3))

    assert merged(base, ours, theirs) == (entry("a", RULES[0], applied=6), [])
    assert merged(base + B, ours + B, B) == (B, [])


def test_one_sides_preamble_and_files_made_on_both_sides_merge():
    assert merged(A, A + B, "Mine.\n\n" + A)[0].startswith("Mine.\n")
    assert [row[0] for row in read(merged("", "# X\n" + A, "# Y\n" + B)[0])] == ["a", "b"]


@pytest.mark.parametrize("theirs", [A + A, A + "```\n", A + entry("c", RULES[2], confidence=7)])
def test_what_it_cannot_read_is_left_to_the_line_merge(theirs):
    assert merged(A, A + B, theirs) is None


@pytest.mark.parametrize("form", ["{}", "Preamble of {}\n"], ids=["entry", "preamble"])
def test_git_stops_on_a_conflict_with_both_versions(repo, form):
    def version(text):
        return {PATH: (entry("a", text, title="T") if form == "{}" else form.format(text)) + B}

    repo.cli("install", "merge-driver")
    repo.commit(version("Base."))
    repo.git("branch", "other")
    repo.commit(version("Ours."))
    repo.git("switch", "--quiet", "other")
    repo.commit(version("Theirs."))

    repo.git("merge", "main", code=1)

    inside, _, after = repo.read(PATH).partition(">>>>>>> theirs\n")
    assert "Ours." in inside and "Theirs." in inside and after.strip() == B.strip()


def test_the_other_sides_new_entry_is_kept_as_written():
    base = b"### [tip] A\n<!-- id:a -->\nFirst.\n"
    ours = b"\n### [tip] B\n<!-- id:b -->\nSecond.\n"
    theirs = b"\n### [Tip] C\n\n<!-- id:c | injected:4 | 2026-01-02T10:00:00Z -->\n\nThird.\n"

    merged = merge(base, base + ours, base + theirs, "w.learnings.md")

    assert merged == (base + ours + theirs, [])
