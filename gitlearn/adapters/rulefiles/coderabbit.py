"""CodeRabbit's settings, whose `reviews.path_instructions` are rules with a scope."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from gitlearn.adapters.rulefiles import bullets
from gitlearn.adapters.rulefiles.globs import split_globs, to_gitignore
from gitlearn.adapters.rulefiles.outline import outline
from gitlearn.adapters.rulefiles.result import Rules
from gitlearn.core.decoding import load_yaml
from gitlearn.core.errors import GitlearnError


def _get(mapping: Any, key: str) -> Any:
    return mapping.get(key) if isinstance(mapping, dict) else None


def read(name: str, text: str) -> Rules:
    entries = _get(_get(load_yaml(text, name), "reviews"), "path_instructions")
    if not isinstance(entries, list):
        if "coderabbit" not in name.lower():
            problem = f"{name} has no reviews.path_instructions"
            raise GitlearnError("syntax", problem, "give a markdown file")
        entries = []
    rules, place = Rules(name, "rules"), 0
    for entry in entries:
        glob, words = _get(entry, "path"), _get(entry, "instructions")
        if isinstance(glob, str) and isinstance(words, str) and words.strip():
            # YAML keeps no line numbers, so the instruction's opening is looked for in the text.
            place = max(text.find(words.strip().partition("\n")[0][:30], place), place)
            lines = [""] * text.count("\n", 0, place) + words.strip().split("\n")
            paths = [to_gitignore(each, "", rooted=True) for each in split_globs(glob, name)]
            _read_entry(rules, lines, [] if {"**", "**/*"} & set(paths) else paths)
    return rules


def _read_entry(rules: Rules, lines: list[str], paths: list[str]) -> None:
    own = Rules(rules.name, rules.kind)
    for section in outline(lines):
        bullets.read_section(section, own)
    # All of it was written as an instruction, whatever its wording.
    rules.drafts += [replace(draft, paths=paths) for draft in own.drafts + own.doubtful]
    doubtful = {draft.ref for draft in own.doubtful}
    rules.left_out += [row for row in own.left_out if f"{own.name}#L{row.line}" not in doubtful]
