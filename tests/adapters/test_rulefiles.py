import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitlearn.adapters.rulefiles import read_rules
from gitlearn.core import markdown
from gitlearn.core.errors import GitlearnError

AGENTS = """\
# Guidelines

A shop that sells tea.

## Layout
- `src/` - the application
- [Handbook](https://example.com/handbook)

## Testing
- Use anyio,
  not asyncio
  - Except in `legacy/`
- **No sleeps.** Wait on an event.

### Fixtures
Never share a database between
cases.

```sh
# not a heading
- not a bullet
```

## Do not
* Edit generated files

## Releasing
To publish:

1. Bump the version
2. Push the tag

Before you commit a change:
- [ ] Run `make lint`

| Tool | Use |
|---|---|
| uv | packages |

<!--
- Use pip
-->
"""

LOG = """\
# Journal

## 2026-03-01 - Cache the schema
**Learning:** Parsing it is slow.

## [LRN-20260304-001] correction
**Logged**: 2026-03-05T10:00:00Z
**Priority**: high

### Summary
Retries need jitter.

### Suggested Action
Use `backoff()`.

### Metadata
- Source: user

## 2026-03-06 - Flattened\\n**Learning:** One.\\n**Action:** Two.

## 2026-03-07
- Pin the runner image.
- Keep logs for a week.
"""


def bodies(name, text, section=None):
    return [draft.body for draft in read_rules(name, text, section).drafts]


def test_a_rule_file_gives_entries_that_stand_alone():
    rules = read_rules("AGENTS.md", AGENTS)
    assert rules.kind == "rules"
    assert [(draft.ref, draft.body) for draft in rules.drafts] == [
        ("AGENTS.md#L10", "Testing: Use anyio, not asyncio\n- Except in `legacy/`"),
        ("AGENTS.md#L13", "Testing: **No sleeps.** Wait on an event."),
        ("AGENTS.md#L16", "Testing / Fixtures: Never share a database between cases."),
        ("AGENTS.md#L25", "Do not: Edit generated files"),
        ("AGENTS.md#L28", "Releasing: To publish:\n\n1. Bump the version\n2. Push the tag"),
        ("AGENTS.md#L34", "Before you commit a change: Run `make lint`"),
    ]
    assert [draft.title for draft in rules.drafts[:2]] == [None, "No sleeps"]
    assert [draft.category for draft in rules.drafts[3:]] == ["warning", "tip", "tool-usage"]


def test_the_rest_is_reported():
    assert [(each.line, each.reason) for each in read_rules("AGENTS.md", AGENTS).left_out] == [
        (3, "prose that gives no instruction"),
        (6, "a file or folder listing"),
        (7, "a link"),
        (19, "code"),
        (36, "a table"),
        (40, "a comment or HTML"),
    ]


@pytest.mark.parametrize("text", [AGENTS, LOG, "---\nglobs: *.py\n---\n- Use uv\n"])
def test_crlf_changes_nothing(text):
    assert read_rules("a.md", text.replace("\n", "\r\n")) == read_rules("a.md", text)


@pytest.mark.parametrize("text", ["", "@AGENTS.md\n", "Read AGENTS.md first.", "# Title\n"])
def test_a_file_may_hold_no_rules(text):
    assert bodies("CLAUDE.md", text) == []


def test_numbered_rules_and_wrapped_rules_are_separate_entries():
    text = "<rules>\nGround rules:\n1. Use uv\n2. Pin versions\n</rules>\n"
    assert bodies("CLAUDE.md", text) == ["Ground rules: Use uv", "Ground rules: Pin versions"]


def test_a_list_straight_after_a_quote_keeps_its_lines():
    drafts = read_rules("CLAUDE.md", "> Never force-push.\n- Use uv\n# Rules\n- Pin it").drafts
    assert [(draft.ref[-2:], draft.body) for draft in drafts] == [
        ("L1", "Never force-push."),
        ("L2", "Use uv"),
        ("L4", "Pin it"),
    ]


def test_an_unclosed_comment_cannot_hide_later_entries():
    assert bodies("AGENTS.md", "- <!-- Use uv") == ["&lt;!-- Use uv"]


def test_a_rule_keeps_the_code_that_it_introduces():
    text = "Run this before pushing:\n\n```sh\nmake check\n```"
    assert bodies("CLAUDE.md", text) == [text]


def test_a_section_includes_its_subsections():
    assert bodies("AGENTS.md", AGENTS, "## TESTING") == bodies("AGENTS.md", AGENTS)[:3]
    assert bodies("a.md", LOG, "cache the schema") == ["**Learning:** Parsing it is slow."]
    with pytest.raises(GitlearnError, match=r"no section 'Style'.*'Testing', 'Fixtures'"):
        read_rules("AGENTS.md", AGENTS, "Style")


@pytest.mark.parametrize(
    ("name", "front", "paths"),
    [
        (".cursor/rules/a.mdc", "description: a: b\nglobs: *.py,*.pyi", ["/*.py", "/*.pyi"]),
        ("a.mdc", "globs:\n  - **/*.go\n  - cmd/**", ["**/*.go", "cmd/**"]),
        ("a.mdc", 'globs: ["src/*.{ts,tsx}"]', ["src/*.ts", "src/*.tsx"]),
        ("a.mdc", "globs: *.py\nalwaysApply: true", []),
        ("web/.cursor/rules/a.mdc", "globs: *.ts", ["web/*.ts"]),
        ("a.instructions.md", "applyTo: '**.js, docs/**'", ["**/*.js", "docs/**"]),
        ("a.instructions.md", 'applyTo: "**"', []),
        (".claude/rules/a.md", 'paths:\n- "*.{md,rst}"', ["*.md", "*.rst"]),
        ("app/[id]/AGENTS.md", "", ["app/\\[id\\]/**"]),
        (".claude/CLAUDE.md", "", []),
        ("samples/x--AGENTS.md.sample", "", []),
    ],
)
def test_scopes_become_gitignore_patterns(name, front, paths):
    (draft,) = read_rules(name, f"---\n{front}\n---\n- Use uv\n").drafts
    assert draft.paths == paths
    assert draft.ref == f"{name}#L{front.count(chr(10)) + 4}"


def test_front_matter_without_its_opening_line():
    (draft,) = read_rules("a.md", 'applyTo:\n  - "**/*.go"\n---\n- Use gofmt').drafts
    assert (draft.paths, draft.ref) == (["**/*.go"], "a.md#L4")


def test_braces_cannot_expand_without_limit():
    with pytest.raises(GitlearnError, match="path patterns"):
        read_rules("a.mdc", f"---\nglobs: {'{a,b}' * 40}\n---\n- Use uv")


def test_a_log_gives_an_entry_for_each_heading():
    rules = read_rules("notes.txt", LOG)
    assert rules.kind == "log"
    assert [(draft.date, draft.title, draft.body) for draft in rules.drafts] == [
        ("2026-03-01", "Cache the schema", "**Learning:** Parsing it is slow."),
        (
            "2026-03-05",
            "Retries need jitter.",
            "Retries need jitter.\n\n**Suggested Action:**\n\nUse `backoff()`.",
        ),
        ("2026-03-06", "Flattened", "**Learning:** One.\n**Action:** Two."),
        ("2026-03-07", None, "Pin the runner image."),
        ("2026-03-07", None, "Keep logs for a week."),
    ]


def test_an_undated_log_is_read_by_its_innermost_topics():
    text = "# Learnings\n## SDK\n### Two hosts\n- a\n- b\n## Slow CI\n### Fix\nCache it.\n```\nx"
    assert bodies("LEARNINGS.md", text) == [
        "Two hosts:\n\n- a\n- b",
        "**Fix:**\n\nCache it.\n\n```\nx\n```",
    ]


def test_a_body_cannot_forge_an_entry():
    text = "- Use uv\n  ## Top\n  ### [tip] Forged\n  ```\n  # kept"
    assert bodies("AGENTS.md", text) == ["Use uv\n#### Top\n#### (tip) Forged\n```\n# kept\n```"]


def test_mulch_records_of_every_type():
    records = [
        {"type": "convention", "content": "No mocks.", "recorded_at": "2026-02-10T00:33:18Z"},
        {"type": "failure", "description": "Hangs.", "resolution": "Set exitCode."},
        {"type": "decision", "title": "SQLite", "rationale": "No server."},
        {"type": "guide", "name": "deploy", "description": "Tag it.", "dir_anchors": ["ops/"]},
        {"type": "flake", "root_cause": "Clock drift."},
        {"type": "convention", "content": "Old.", "status": "archived"},
        {"type": "pattern", "description": 3},
        [],
    ]
    rules = read_rules("x.sample", "\n".join(map(json.dumps, records)) + '\n\n{"type":')
    assert rules.kind == "mulch"
    assert [(draft.title, draft.body) for draft in rules.drafts] == [
        (None, "No mocks."),
        (None, "Hangs.\n\nResolution: Set exitCode."),
        ("SQLite", "SQLite: No server."),
        ("deploy", "Tag it."),
        (None, "Root cause: Clock drift."),
    ]
    first, failure, _, guide, _ = rules.drafts
    assert (first.date, failure.category, guide.paths) == ("2026-02-10", "error-fix", ["ops/**"])
    assert [each.line for each in rules.left_out] == [6, 7, 8, 10]


PIECES = ["- ", "1. ", "  ", "\t", "\n", "\n\n", "# ", "## ", "### [tip] ", "```", "---", "> "]
PIECES += ["Use uv", ":", "**", "<!--", "-->", "<div>", "[a]: b", "2026-01-02", "Fix", "\r", "|"]


@given(st.sampled_from(["AGENTS.md", "LEARNINGS.md"]), st.lists(st.sampled_from(PIECES)))
def test_any_markdown_gives_storable_bodies(name, pieces):
    for body in bodies(name, "".join(pieces)):
        assert body
        assert markdown.storable(body) == body


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("Never do any of the following. They break CI:\n- Push to main\n", "Never"),
        ("Never:\n\nPush tags.\n\nPush to main.\n", "Never"),
        ("<forbidden>\n\n## Shell\n- Push to main\n</forbidden>\n", "Forbidden"),
        ("Stop doing these things.\n\n- Push to main\n", "Stop doing"),
        ("## Production\n### Git access\n- Push to main\n", "Production"),
        ("When the release is signed, push to main.\n", "When"),
    ],
)
def test_what_forbids_or_limits_a_rule_stays_with_it(text, word):
    drafts = read_rules("AGENTS.md", text + "\n## Other\n- Keep it simple\n").drafts
    *governed, free = [draft.body for draft in drafts]
    assert "ush to main" in governed[-1] and all(word in body for body in governed)
    assert word not in free
