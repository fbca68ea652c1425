"""Which files a rule file governs, from its front matter and its place."""

from __future__ import annotations

import re
from pathlib import PurePosixPath
from typing import Any

from gitlearn.adapters.rulefiles.globs import split_globs, to_gitignore
from gitlearn.core.decoding import load_yaml, split_front_matter
from gitlearn.core.errors import GitlearnError
from gitlearn.core.markdown import split_lines
from gitlearn.core.text import one_line

MAX_CHARACTERS_ABOVE = 1000
_KEYS = "globs|applyTo|paths|alwaysApply|fileMatchPattern|inclusion|trigger|description"
# Keys that keep a file from the coding agent, or apply it only when a hook matches.
_LIMITING_KEYS = "excludeAgent|conditions|event|enabled"
_SCOPE_KEYS = ("globs", "applyTo", "paths", "fileMatchPattern")
_FIELD = re.compile(rf"^({_KEYS}|{_LIMITING_KEYS}):(.*(?:\n(?:[ \t#\]-].*)?$)*)", re.M)
_UNOPENED = re.compile(r"(?:globs|applyTo|paths|alwaysApply):.*\n(?:(?:\w+:| +\S|- ).*\n)*---")
# A generator's comment, or a title, above front matter.
_ABOVE = re.compile(r"(?:<!--(?:(?!-->).)*-->|# [^\n]*\n|\s)+?(?=^---[ \t]*\n\w+:)", re.S | re.M)
_MARGIN = re.compile(r"^\s*(?:(?:[-*+]|\d+[.)]|#+|\w+:)\s+)?")
_PER_FOLDER = (
    "agents.md",
    "agents.override.md",
    "claude.md",
    "claude.local.md",
    "gemini.md",
    ".cursorrules",
    ".windsurfrules",
    ".clinerules",
)
_STANDING = re.compile(
    r"\b(?:(?:agents|claude|gemini)(?:\.\w+)?\.md|copilot-instructions|(?:cursor|windsurf|cline)rules)"
)
_TOOL_FOLDERS = (
    ".claude",
    ".codex",
    ".cursor",
    ".gemini",
    ".github",
    ".kiro",
    ".windsurf",
    ".clinerules",
)


def split_fields(name: str, lines: list[str]) -> tuple[dict[str, Any], str]:
    """The front matter's scope fields, and the text after it."""
    # Text pasted from a web page has no-break spaces, which stop bullets and headings from parsing.
    lines = [_MARGIN.sub(lambda margin: margin[0].replace("\xa0", " "), line) for line in lines]
    text = "\n".join(lines)
    above = _ABOVE.match(text[:MAX_CHARACTERS_ABOVE])
    if above and _FIELD.search(split_front_matter(text[above.end() :])[0] or ""):
        text = text[above.end() :]
    # Front matter that people type sometimes lacks its opening line.
    raw, rest = split_front_matter(f"---\n{text}" if _UNOPENED.match(text) else text)
    fields = {key: _value(name, value) for key, value in _FIELD.findall(raw or "")}
    return fields, rest


def _value(name: str, raw: str) -> Any:
    """Read by itself and leniently: Cursor's own `globs: *.py,*.pyi` is not YAML."""
    try:
        return load_yaml(f"value:{raw}", name)["value"]
    except GitlearnError:
        items = (line.partition(" #")[0].strip().removeprefix("- ") for line in raw.split("\n"))
        text = ",".join(item for item in items if item and not item.startswith("#"))
        return text[1:-1] if text.startswith("[") and text.endswith("]") else text


def scope_of(name: str, text: str) -> list[str]:
    return paths(name, split_fields(name, split_lines(text))[0])


def paths(name: str, fields: dict[str, Any]) -> list[str]:
    folder = _folder(name)
    patterns = []
    for key in _SCOPE_KEYS:
        for glob in split_globs(_joined(fields.get(key)), name):
            patterns.append(to_gitignore(glob, folder, rooted=key in ("globs", "applyTo")))
    has_exclusion = any(pattern.startswith("!") for pattern in patterns)
    is_everything = not has_exclusion and not {"**", "**/*"}.isdisjoint(patterns)
    if not patterns or is_everything or fields.get("alwaysApply") is True:
        return [f"{folder}/**"] if folder else []
    return list(dict.fromkeys(patterns))


def occasion(name: str, fields: dict[str, Any]) -> str:
    """A sentence to add to rules that their tool loads only when their description fits."""
    description = " ".join(_joined(fields.get("description")).split()).rstrip(".")
    if description and _is_on_request(name, fields):
        return f"\n\n(Applies to: {one_line(description, 120)})"
    return ""


def _is_on_request(name: str, fields: dict[str, Any]) -> bool:
    """Whether its tool loads it neither always nor for certain files."""
    if fields.get("alwaysApply") is True or any(fields.get(key) for key in _SCOPE_KEYS):
        return False
    if fields.get("trigger") == "model_decision" or fields.get("inclusion") == "auto":
        return True
    # For Cursor and Copilot, that is what a missing key means.
    return "alwaysApply" in fields or name.lower().endswith((".mdc", ".instructions.md"))


def why_not_for_agents(name: str, fields: dict[str, Any]) -> str | None:
    """Why a file's text is no standing rule for a coding agent, if its front matter says so."""
    if "agent" in _joined(fields.get("excludeAgent")):
        return "`excludeAgent` keeps this file from the coding agent"
    if fields.get("enabled") is False:
        return "its front matter switches this file off"
    if fields.get("conditions") or fields.get("event"):
        return "it applies only on the conditions in its front matter, which are not imported"
    is_manual = "manual" in (fields.get("trigger"), fields.get("inclusion"))
    has_no_occasion = "alwaysApply" in fields and not occasion(name, fields)
    if is_manual or (has_no_occasion and _is_on_request(name, fields)):
        return "its tool loads this file only when someone names it"
    return None


def _joined(value: Any) -> str:
    items = value if isinstance(value, list) else [value]
    return ",".join(item for item in items if isinstance(item, str))


def _folder(name: str) -> str:
    """The folder that a nested file governs, escaped for use in a pattern."""
    path = PurePosixPath(name)
    parts = path.parent.parts
    if path.is_absolute() or ".." in parts:
        return ""
    tool = next((index for index, part in enumerate(parts) if part in _TOOL_FOLDERS), None)
    if tool is None and path.name.lower() not in _PER_FOLDER:
        return ""
    return re.sub(r"[\[\]*?]|^[!#]", r"\\\g<0>", "/".join(parts[:tool]))


def is_loaded(name: str, fields: dict[str, Any]) -> bool:
    """Whether an agent is given this file without asking for it."""
    name = name.lower()
    in_place = _STANDING.search(PurePosixPath(name).name) or ".claude/rules/" in name
    has_setting = any(fields.get(key) for key in _KEYS.split("|") if key != "description")
    return bool(in_place) or has_setting
