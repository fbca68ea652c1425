"""Adding gitlearn's hooks to a pre-commit config as text, so that its comments and layout stay."""

from __future__ import annotations

import json
import re
import textwrap
from contextlib import suppress
from typing import Any

import yaml

from gitlearn.core.decoding import load_yaml
from gitlearn.core.errors import GitlearnError
from gitlearn.core.text import line_ending

CONFIG = ".pre-commit-config.yaml"
_BLOCK = re.compile(r"^[ \t]*# gitlearn:begin.*?# gitlearn:end[^\n]*\n?", re.M | re.S)
_NEW_FILE = "# Written by `gitlearn install pre-commit`.\n"
# Runs gitlearn, or passes with a warning. A git alias, since git has a shell even on Windows.
_IF_INSTALLED = (
    "git -c 'alias.if-installed=!command -v gitlearn >/dev/null || "
    "{ echo gitlearn is not installed, so nothing was checked.; exit; }; gitlearn' if-installed"
)


def with_hooks(text: str, block: str) -> str:
    """`block` is one item of `repos`, between its marker comments."""
    repos = _repos(text)
    if _has_hooks(repos):
        return _BLOCK.sub(lambda found: _guarded(found[0]), text)
    block = _guarded(block)
    newline = line_ending(text)
    body = text or _NEW_FILE
    if not body.endswith("\n"):
        body += newline
    start, end, new = _insertion(body, block, is_first=not repos)
    result = body[:start] + new.replace("\n", newline) + body[end:]
    with suppress(GitlearnError):
        if [repo for repo in _repos(result) if repo not in repos] == yaml.safe_load(block):
            return result
    raise GitlearnError(
        "config",
        f"{CONFIG} is laid out unusually: write `repos` as a plain list, and run this again.",
    )


def _guarded(block: str) -> str:
    """The config is the whole team's, and a teammate without gitlearn must be able to commit."""
    return block.replace("entry: gitlearn ", f"entry: {_IF_INSTALLED} ")


def _insertion(text: str, block: str, is_first: bool) -> tuple[int, int, str]:
    """The span of the text to replace, and what with."""
    whole_list = "repos:\n" + textwrap.indent(block, "  ")
    root = yaml.compose(text, yaml.SafeLoader)
    pairs = [pair for pair in (root.value if root else []) if pair[0].value == "repos"]
    if not pairs:
        return len(text), len(text), whole_list
    key, node = pairs[0]
    if is_first:
        return key.start_mark.index, text.index("\n", node.end_mark.index) + 1, whole_list
    if node.flow_style:
        inside = node.start_mark.index + 1
        return inside, inside, json.dumps(yaml.safe_load(block)[0]) + ", "
    dash = re.compile(r"^( *)-(?=\s)", re.M).search(text, key.start_mark.index)
    end = _end_of(node, text)
    return end, end, textwrap.indent(block, dash[1] if dash else "")


def _end_of(node: Any, text: str) -> int:
    """The start of the line after a list's last value, before any comment on what follows."""
    while node.id != "scalar" and not node.flow_style:
        node = node.value[-1] if node.id == "sequence" else node.value[-1][1]
    # An alias carries its anchor's place, so go on past whatever is still indented or an item.
    end = text.index("\n", node.end_mark.index - 1) + 1
    rest = re.compile(r"(?:(?:[ \t]*(?:#.*)?\r?\n)*(?:[ \t]+[^\s#]|- ).*\n)*").match(text, end)
    return rest.end() if rest else end


def without_hooks(text: str) -> str:
    """Empty if gitlearn created the file, and nothing has been added to it."""
    if "gitlearn" not in text:
        return text
    rest = _BLOCK.sub("", text)
    if _has_hooks(_repos(rest)):
        raise GitlearnError(
            "config",
            f"The gitlearn hooks in {CONFIG} have no marker comments: remove them by hand.",
        )
    if rest == text or _repos(rest):
        return rest
    if rest.split() == [*_NEW_FILE.split(), "repos:"]:
        return ""
    return re.sub(r"(?m)^(repos:)", r"\1 []", rest)


def hides(text: str, path: str) -> bool:
    """Whether the config's top-level patterns keep a file from every hook."""
    config = load_yaml(text, CONFIG) or {}
    try:
        included = re.search(str(config.get("files") or ""), path)
        return not included or bool(re.search(str(config.get("exclude") or "^$"), path))
    except re.error:
        return False


def _has_hooks(repos: list[Any]) -> bool:
    return "'id': 'gitlearn-" in str(repos)


def _repos(text: str) -> list[Any]:
    config = load_yaml(text, CONFIG) or {}
    if not isinstance(config, dict) or not isinstance(config.get("repos") or [], list):
        raise GitlearnError(
            "config", f"{CONFIG} has no `repos` list: run `pre-commit validate-config`."
        )
    return config.get("repos") or []
