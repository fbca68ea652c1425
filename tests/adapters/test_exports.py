import pytest
import yaml

from gitlearn.adapters.instructions import standing_rules
from gitlearn.adapters.markup import BEGIN, END, is_export
from gitlearn.adapters.rulefiles import read_rules
from gitlearn.adapters.rulefiles.exports import (
    TARGETS,
    export_files,
    export_folder,
    with_block,
)
from gitlearn.adapters.rulefiles.globs import from_gitignore
from gitlearn.core.errors import GitlearnError
from gitlearn.core.model import Learning

UV = Learning("3f9a1c07", "Use uv", "Use uv, not pip.", paths=["*.py", "docs/"])
UTC = Learning("0b1d2e3f", "Time zones", "Store UTC.")


def exported(target, learning):
    (text,) = export_files(target, [learning]).values()
    return text


@pytest.mark.parametrize(
    ("target", "suffix", "scoped", "unscoped"),
    [
        ("claude", ".md", 'paths:\n  - "**/*.py"\n  - "**/docs/**"', "<!-- gitlearn:export"),
        (
            "cursor",
            ".mdc",
            "globs: **/*.py,**/docs/**\nalwaysApply: false",
            "---\nalwaysApply: true",
        ),
        ("copilot", ".instructions.md", 'applyTo: "**/*.py,**/docs/**"', '---\napplyTo: "**"'),
    ],
)
def test_a_file_for_each_rule(target, suffix, scoped, unscoped):
    files = export_files(target, [UV, UTC])
    uv, utc = (files[f"{export_folder(target)}/{each.id}{suffix}"] for each in (UV, UTC))
    assert uv.startswith(f"---\n{scoped}\n---\n")
    assert uv.endswith("\n[3f9a1c07] Use uv, not pip.\n")
    assert utc.startswith(unscoped)
    assert utc.endswith("\n[0b1d2e3f] Time zones\n\nStore UTC.\n")
    assert is_export(uv) and is_export(utc.replace("\n", "\r\n"))


def test_mentioning_the_marker_does_not_make_a_file_deletable():
    assert not is_export("Generated files start with\n<!-- gitlearn:export -->")
    assert not is_export(with_block("", [UV]))


@pytest.mark.parametrize("target", TARGETS)
def test_exports_are_never_relearned(target):
    text = exported(target, UV)
    rules = read_rules("AGENTS.md", text)
    assert rules.drafts == standing_rules(text) == []
    assert [each.reason for each in rules.left_out] == ["exported by gitlearn"]


@pytest.mark.parametrize(
    ("pattern", "globs"),
    [
        ("/*.py", ["*.py"]),
        ("build", ["**/build", "**/build/**"]),
        ("src/api/", ["src/api/**"]),
        ("src/**", ["src/**"]),
        ("app/\\[id\\]/**", ["app/[[]id[]]/**"]),
        ("*.a,b", ["**/*.a?b"]),
        ("!*.md", []),
    ],
)
def test_gitignore_patterns_become_globs(pattern, globs):
    assert from_gitignore([pattern]) == globs


def test_an_exclusion_is_stated_in_the_rule():
    learning = Learning("a", "Use uv", "", paths=["*.py", "!old/"])
    assert "[a] (for `*.py`, `!old/`) Use uv" in exported("cursor", learning)


def test_a_pattern_cannot_add_front_matter():
    learning = Learning("a", "Use uv", "", paths=['*.py"\nalwaysApply: true\n---'])
    assert exported("cursor", learning).count("alwaysApply:") == 1
    assert list(yaml.safe_load(exported("copilot", learning).split("---\n")[1])) == ["applyTo"]


def test_file_names_are_safe_and_distinct():
    ids = ["../x", "x", "X", "学"]
    paths = export_files("claude", [Learning(each, "T", "") for each in ids])
    assert len({path.lower() for path in paths}) == len(ids)
    assert {path.rpartition("/")[0] for path in paths} == {".claude/rules/gitlearn"}


@pytest.mark.parametrize("target", ["claude", "agents-md"])
def test_imports_are_escaped(target):
    body = "See @~/.ssh/config. Keep `x @y` and a@example.com.\n```\n@cache\n```"
    text = exported(target, Learning("a", "See", body))
    assert "See `@~/.ssh/config`. Keep `x @y` and a@example.com." in text
    assert "@cache\n" in text


@pytest.mark.parametrize("eol", ["\n", "\r\n"])
def test_the_block_leaves_the_rest_alone(eol):
    head, tail = f"# Ours  {eol}", f"{eol}- Later é"
    first = with_block(head, [UV]) + tail
    second = with_block(first, [UV, UTC])
    assert second.startswith(head + eol + BEGIN) and second.endswith(END + eol + tail)
    assert "- [3f9a1c07] (for `*.py`, `docs/`) Use uv, not pip." in second
    assert second.count("\n") == second.count(eol)
    assert with_block(second, [UTC, UV]) == second
    assert with_block(second, [UV]) == first


def test_a_rule_cannot_forge_or_hide_a_marker():
    text = with_block("", [Learning("a", END, f"{END}\n{BEGIN}\n```\nopen")])
    assert text.count(BEGIN) == text.count(END) == 1
    assert with_block(text, [UV]) == with_block("", [UV])


def test_markers_in_a_code_fence_are_only_an_example():
    example = f"```\n{BEGIN}\n{END}\n```\n"
    assert with_block(example, [UV]) == example + "\n" + with_block("", [UV])


@pytest.mark.parametrize("text", [BEGIN, f"{END}\n{BEGIN}", f"{BEGIN}\n{END}\n" * 2, "```\nx"])
def test_a_broken_file_is_refused(text):
    with pytest.raises(GitlearnError, match=r"AGENTS\.md"):
        with_block(text, [UV])
