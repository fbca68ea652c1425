"""The file that says where shared rules come from, and at which commit."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from gitlearn.core.config import file_problem, line_of
from gitlearn.core.decoding import decode, load_yaml
from gitlearn.core.errors import GitlearnError
from gitlearn.core.events import digest
from gitlearn.core.guards.checks import redact_secrets
from gitlearn.core.model import Learning
from gitlearn.core.problem import Problem
from gitlearn.core.text import one_line, parse_date

PATH = ".gitlearn/shared.yaml"
_HEADING = "# Kept by `gitlearn shared`. `skip` lists the ids that this repository does not take.\n"


class Source(NamedTuple):
    url: str
    # A branch or a tag. Empty for the source's default branch.
    ref: str = ""
    # The folder in it that holds the rules, if that is not its own collection.
    path: str = ""
    commit: str = ""
    # The day on which that commit was taken.
    pinned: str = ""
    skip: Sequence[str] = ()


def fingerprint(rule: Learning) -> str:
    """A digest of all that a rule says and does. Accepting a copy changes none of it."""
    said = [" ".join(text.split()) for text in (rule.title, rule.body)]
    triggers = [rule.paths, rule.commands, rule.adds, rule.unless, rule.needs, rule.enforce]
    # Fingerprints are stored, so those of rules without these keys must stay as they were.
    if rule.branches or rule.tools:
        triggers += [rule.branches, rule.tools]
    return digest(json.dumps([said, rule.category, rule.tier, triggers]), digits=8)


def why_unusable(name: str, source: Source) -> str | None:
    """These come from the repository's files, so none may be an option or start a program."""
    if not re.fullmatch(r"[A-Za-z0-9][\w-]{0,39}", name, re.ASCII):
        return f"the name '{one_line(name, 40)}' must be letters, digits and dashes"
    url = source.url
    if not url or not url.isprintable() or re.match(r"\s|-|[\w+.-]*::|\w+://(?:[^/@]*@)?-", url):
        return f"the url of {name} must be a repository's address or path"
    if redact_secrets(url) != url:
        return f"the url of {name} holds a credential: leave that to git's credential helper"
    if source.ref and not re.fullmatch(r"\w[\w./@+-]*", source.ref):
        return f"the ref of {name} must be a branch or a tag"
    if ".." in source.path.split("/") or not source.path.isprintable():
        return f"the path of {name} must be a folder inside it"
    return None


def _source(raw: Any) -> Source:
    values = (
        {str(key).lower(): value for key, value in raw.items()} if isinstance(raw, dict) else {}
    )
    skip = values.get("skip") or []
    if not isinstance(skip, list):
        skip = str(skip).split(",")
    ids = [str(id).strip() for id in skip]
    url, ref, path, commit, pinned = (str(values.get(key) or "") for key in Source._fields[:5])
    return Source(url, ref, path, commit, pinned and parse_date(pinned), ids)


def parse(data: bytes | None) -> tuple[dict[str, Source], list[Problem]]:
    """Never raises: a source that cannot be used is a problem."""
    try:
        text = decode(data or b"", "the file")
        raw = load_yaml(text, "the file", as_text=True) or {}
    except GitlearnError as error:
        return {}, [file_problem(error)]
    if not isinstance(raw, dict):
        return {}, [Problem(1, "the file is not a mapping: write each `NAME:` above its `url:`")]
    found, problems = {}, []
    for name, values in raw.items():
        try:
            source = _source(values)
            why = why_unusable(name, source)
        except ValueError as error:
            why = f"pinned {error}"
        if why:
            problems.append(Problem(line_of(name, text), why))
        else:
            found[name] = source
    return found, problems


def render(sources: dict[str, Source]) -> bytes | None:
    """Each value as JSON, which is YAML too, so that an id of digits stays text."""
    blocks = []
    for name, source in sorted(sources.items()):
        block = f"{name}:\n"
        for key, value in source._asdict().items():
            if value:
                block += f"  {key}: {json.dumps(value)}\n"
        blocks.append(block)
    return "\n".join([_HEADING, *blocks]).encode() if blocks else None
