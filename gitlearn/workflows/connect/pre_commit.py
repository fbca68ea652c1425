"""Adding gitlearn's hooks to a pre-commit config as text, so that its comments and layout stay."""

from __future__ import annotations

import json
import re
import textwrap
from typing import Any

import yaml

from gitlearn.core.documents import load_yaml
from gitlearn.core.errors import GitlearnError

CONFIG = ".pre-commit-config.yaml"
_BLOCK = re.compile(r"^[ \t]*# gitlearn:begin.*?# gitlearn:end[^\n]*\n?", re.M | re.S)


def with_hooks(text: str, block: str) -> str:
    """`block` is one item of `repos`, between its marker comments."""
    repos = _repos(text)
    if "id: gitlearn-" in text or any("'gitlearn-" in str(repo) for repo in repos):
        return text
    newline = "\r\n" if "\r\n" in text else "\n"
    bom, body = ("\ufeff", text[1:]) if text.startswith("\ufeff") else ("", text)
    body += newline if body and not body.endswith("\n") else ""
    root = yaml.compose(body, yaml.SafeLoader)
    key, node = (
        next(((k, v) for k, v in root.value if k.value == "repos"), (None, None))
        if root
        else (None, None)
    )
    if key is None or node is None:
        start, end, new = len(body), len(body), "repos:\n" + textwrap.indent(block, "  ")
    elif not repos:
        start, end = key.start_mark.index, body.index("\n", node.end_mark.index) + 1
        new = "repos:\n" + textwrap.indent(block, "  ")
    elif node.flow_style:
        start = end = node.start_mark.index + 1
        new = json.dumps(yaml.safe_load(block)[0]) + ", "
    else:
        start = end = _end_of(node, body)
        first = body.rfind("-", 0, node.value[0].start_mark.index)
        new = textwrap.indent(block, " " * (first - body.rfind("\n", 0, first) - 1))
    result = bom + body[:start] + new.replace("\n", newline) + body[end:]
    if [repo for repo in _repos(result) if repo not in repos] != yaml.safe_load(block):
        raise GitlearnError("config", f"{CONFIG} is laid out unusually: add the hooks by hand.")
    return result


def _end_of(node: Any, text: str) -> int:
    """The start of the line after a list's last value, before any comment on what follows."""
    while node.id != "scalar" and not node.flow_style:
        node = node.value[-1] if node.id == "sequence" else node.value[-1][1]
    # An alias carries its anchor's place, so go on past whatever is still indented or an item.
    end = text.index("\n", node.end_mark.index - 1) + 1
    rest = re.compile(r"(?:(?:[ \t]*(?:#.*)?\r?\n)*(?:[ \t]+[^\s#]|- ).*\n)*").match(text, end)
    return rest.end() if rest else end


def without_hooks(text: str) -> str:
    rest = _BLOCK.sub("", text)
    if any("'gitlearn-" in str(repo) for repo in _repos(rest)):
        raise GitlearnError(
            "config", f"The gitlearn hooks in {CONFIG} were added by hand: remove them so too."
        )
    if rest == text or _repos(rest):
        return rest
    return "" if rest.strip() == "repos:" else re.sub(r"(?m)^repos:", "repos: []", rest)


def _repos(text: str) -> list[Any]:
    config = load_yaml(text, CONFIG) or {}
    if not isinstance(config, dict) or not isinstance(config.get("repos") or [], list):
        raise GitlearnError(
            "config", f"{CONFIG} has no `repos` list: run `pre-commit validate-config`."
        )
    return config.get("repos") or []
