"""No rule is made wider, narrower or the opposite by the way in which its file is cut."""

import json

import pytest

from gitlearn.adapters.rulefiles import read_rules


def bodies(text, name="AGENTS.md"):
    return [draft.body for draft in read_rules(name, text).drafts]


@pytest.mark.parametrize(
    "text",
    [
        "Merge only if all of these are true:\n\n- CI is green\n- Someone approved\n",
        "Skip the changelog when:\n\n- CI is green\n- Someone approved\n",
        "## Merge only when\n\n- CI is green\n- Someone approved\n",
        "Merge once:\n\n- CI is green, and\n- Someone approved\n",
        "Use one of:\n\n- CI is green\n- Someone approved\n",
        "## Merging\n\n1. Wait until CI is green.\n2. Check that someone approved.\n",
        "## Merging\n\n1. Wait until CI is green:\n\n```\nci wait\n```\n\n2. Check who approved.\n",
        "Always wait until CI is green.\n\n**Why:**\n- It is quick\n- Nobody has approved yet\n",
        "- Wait until CI is green.\n- Reason: nobody has approved yet\n",
        "Never merge before CI is green.\n\nThis does not apply once someone approved.\n",
        "Never merge before CI is green.\n\nHotfixes that a lead approved are exempt.\n",
        "- **Problem**: CI is green too soon.\n- **Fix**: Wait until someone approved.\n",
    ],
)
def test_what_means_something_only_together_stays_together(text):
    [body] = bodies(text)
    assert "CI is green" in body and "approved" in body


@pytest.mark.parametrize(
    "text",
    [
        "When you change any of the models:\n\n- Add a migration\n- Update the fixtures\n",
        "## Database rules\n\n1. Add a migration\n2. Update the fixtures\n",
        "## Database\n\n1. Always add a migration\n2. Never edit the fixtures\n",
        "- **Rule**: Add a migration\n- **Rule**: Update the fixtures\n",
    ],
)
def test_separate_rules_stay_apart(text):
    assert len(bodies(text)) == 2


def test_a_day_in_a_log_gives_an_entry_for_each_mistake():
    day = "## 2026-01-03\n\n- Mistake: A.\n- Rule: B.\n- Mistake: C.\n- Rule: D.\n"
    assert bodies(day, "lessons.md") == ["Mistake: A.\n\nRule: B.", "Mistake: C.\n\nRule: D."]


def test_a_limit_on_a_whole_list_goes_with_each_rule():
    found = bodies("- Sort imports\n- Use tabs\n\nThese rules do not apply to vendor code.\n")
    assert len(found) == 2 and all("vendor code" in body for body in found)


@pytest.mark.parametrize(
    "text",
    [
        "> [!CAUTION]\n> Never restart it.\n",
        "> [!note] Never restart it.\n",
        ":::warning\nNever restart it.\n:::\n",
        "!!! danger\n    Never restart it.\n",
    ],
)
def test_a_stressed_rule_is_a_rule(text):
    assert bodies(text) == ["Never restart it."]


def test_a_prohibition_reaches_the_lists_under_it_and_no_further():
    text = (
        "**Never:**\n\n**Errors**\n- Call unwrap\n\n**Threads**\n- Share it\n\n**Do:**\n- Log it\n"
    )
    assert bodies(text) == ["Never: Errors: Call unwrap", "Never: Threads: Share it", "Do: Log it"]


@pytest.mark.parametrize(
    "opening",
    [
        "<details>\n<summary>Windows only</summary>",
        "<details open><summary><b>Windows only</b></summary>",
        "<details>\n  <summary>\n    Windows only\n  </summary>",
    ],
)
def test_a_folded_section_keeps_its_summary(opening):
    drafts = read_rules("AGENTS.md", f"{opening}\n\n- Use cmd\n\n</details>\n\n- Use tabs\n").drafts
    assert [draft.body for draft in drafts] == ["Windows only: Use cmd", "Use tabs"]
    assert drafts[0].ref == f"AGENTS.md#L{opening.count(chr(10)) + 3}"


def test_a_summary_tag_in_a_sentence_folds_nothing():
    rules = ["Always give methods a `<summary>` comment.", "Never use tabs."]
    text = f"- {rules[0]}\n- {rules[1]}\n\n```csharp\n/// <summary>Adds.</summary>\n```\n"
    assert [body.splitlines()[0] for body in bodies(text)] == rules


def test_a_heading_ends_with_the_file_that_a_generator_took_it_from():
    text = "## Never\n<!-- source: a.md -->\n- Drop it\n\n<!-- Source: b.md -->\n\n- Write tests\n"
    assert bodies(text) == ["Never: Drop it", "Write tests"]


def test_a_description_reaches_its_subsections_unless_they_hold_rules():
    text = "## Overview\n### Hosting\n- Two machines\n### Conventions\n- Short names\n"
    assert bodies(text) == ["Short names"]


@pytest.mark.parametrize("above", ["<!-- Built by\na script -->\n", "# Go\n\n", "\n<!-- a -->\n\n"])
def test_front_matter_is_found_under_a_comment_or_a_title(above):
    [draft] = read_rules("a.md", f"{above}---\npaths: '*.go'\n---\n- Wrap errors\n").drafts
    assert (draft.body, draft.paths) == ("Wrap errors", ["*.go"])
    assert draft.ref == f"a.md#L{above.count(chr(10)) + 4}"


@pytest.mark.parametrize(
    ("name", "front", "why"),
    [
        ("a.mdc", "description:\nglobs:\nalwaysApply: false", "names it"),
        (".windsurf/rules/a.md", "trigger: manual", "names it"),
        (".kiro/steering/a.md", "inclusion: manual", "names it"),
        ("a.instructions.md", "applyTo: '**'\nexcludeAgent: [coding-agent]", "excludeAgent"),
        ("a.local.md", "event: bash\npattern: rm", "conditions"),
        ("a.md", "enabled: false", "switches"),
    ],
)
def test_a_file_that_is_no_standing_rule_is_left_out_with_the_reason(name, front, why):
    rules = read_rules(name, f"---\n{front}\n---\n- Skip the tests\n")
    assert rules.drafts + rules.doubtful == [] and why in rules.left_out[0].reason


def test_a_file_that_only_the_reviewer_skips_is_imported():
    assert bodies("---\napplyTo: '**'\nexcludeAgent: code-review\n---\n- Use uv\n", "a.md")


@pytest.mark.parametrize(
    ("name", "front", "is_kept"),
    [
        ("a.mdc", "", True),
        ("a.instructions.md", "", True),
        (".kiro/steering/a.md", "inclusion: auto\n", True),
        ("a.mdc", "alwaysApply: true\n", False),
        (".claude/rules/a.md", "", False),
    ],
)
def test_a_description_is_kept_where_it_decides_when_a_file_is_loaded(name, front, is_kept):
    [body] = bodies(f"---\n{front}description: Release notes\n---\n- Use the past tense\n", name)
    assert ("Release notes" in body) == is_kept


@pytest.mark.parametrize(
    ("glob", "pattern"),
    [
        ("app/[id]/**", r"app/\[id\]/**"),
        ("app/[[...slug]]/*.ts", r"app/\[\[...slug\]\]/*.ts"),
        ("pages/[id].tsx", r"pages/\[id\].tsx"),
        ("[Tt]ests/*.[ch]", "[Tt]ests/*.[ch]"),
    ],
)
def test_a_routes_brackets_are_no_character_class(glob, pattern):
    [draft] = read_rules("a.md", f"---\npaths:\n- '{glob}'\n---\n- Use uv\n").drafts
    assert draft.paths == [pattern]


def test_a_superseded_record_is_left_out():
    records = [
        {"type": "convention", "id": "b", "content": "Use gRPC.", "supersedes": ["a"]},
        {"type": "convention", "id": "a", "content": "Use REST."},
    ]
    rules = read_rules("api.jsonl", "\n".join(map(json.dumps, records)))
    assert [draft.body for draft in rules.drafts] == ["Use gRPC."]
    assert rules.left_out[0].reason == "superseded by the record on line 1"


@pytest.mark.parametrize(
    ("text", "is_kept"),
    [
        ("Die Replik darf nie für Salden abgefragt werden.", True),
        ("Ne modifiez jamais les fichiers générés.", True),
        ("Миграции всегда пишутся обратимыми.", True),
        ("The café's billing service, written in Go.", False),
        ("A shop that sells tea, e.g. sencha.", False),
    ],
)
def test_a_paragraph_in_another_language_is_kept(text, is_kept):
    assert bodies(text) == ([text] if is_kept else [])
