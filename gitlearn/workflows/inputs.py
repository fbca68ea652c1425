"""Checking what people and agents give to a command, and making a rule of a draft."""

from __future__ import annotations

import os
import re
from dataclasses import replace
from typing import Any

from gitlearn.adapters.git import worktree
from gitlearn.adapters.git.runner import Git
from gitlearn.core import fields, scopes
from gitlearn.core.constants import SOURCES
from gitlearn.core.errors import GitlearnError, UsageError
from gitlearn.core.events import random_id
from gitlearn.core.fileformat.editing import apply_changes
from gitlearn.core.fileformat.grammar import MAX_ENTRY_CHARACTERS, clean_body
from gitlearn.core.guards import entry as guards
from gitlearn.core.guards.checks import redact, refuse_secrets
from gitlearn.core.layout import file_for
from gitlearn.core.model import CATEGORIES, Change, Draft, Learning
from gitlearn.core.text import derive_title, keyword, now, one_line, parse_fraction
from gitlearn.stores.workspace import Workspace

TRIGGER_LISTS = ("commands", "adds", "unless", "needs", "branches", "tools")


def choice(name: str, value: str, choices: tuple[str, ...]) -> str:
    if keyword(value) not in choices:
        raise UsageError(f"'{value}' is not a {name}: use {', '.join(choices)}.")
    return keyword(value)


def fraction(value: float | str) -> float:
    try:
        return parse_fraction(str(value))
    except ValueError:
        raise UsageError(f"The confidence must be from 0 to 1, such as 0.9, not {value}.") from None


def storable(*texts: str | None) -> None:
    """Refuse, before any write, text that must not or cannot be kept."""
    joined = "\n".join(filter(None, texts))
    if len(joined) > MAX_ENTRY_CHARACTERS:
        message = f"The text is over the limit of {MAX_ENTRY_CHARACTERS:,} characters: shorten it."
        raise GitlearnError("too-large", message)
    if "\0" in joined:
        message = "The text holds NUL bytes, as UTF-16 does: convert it to UTF-8 and try again."
        raise GitlearnError("encoding", message)
    if joined.encode("utf-8", "replace").decode() != joined:
        raise GitlearnError("encoding", "The text is not UTF-8: convert it and try again.")
    refuse_secrets(joined)


def scope(git: Git, pattern: str) -> str:
    """A `--path` as a pattern from the root. One that starts at a real place is read from here."""
    pattern = pattern.strip()
    place = _before_wildcard(pattern)
    anchored = pattern.startswith("/") and os.path.exists(git.root + place)
    is_here = bool(place) and os.path.exists(os.path.join(git.start, place)) and not anchored
    if is_here or ".." in pattern.split("/"):
        ending = "/" if pattern.endswith("/") else ""
        inside = worktree.relative(git, pattern)
        pattern = inside + ending if inside else "**"
    # Brackets in the name of a real place, such as `app/[id]/`, are no character class.
    place = _before_wildcard(pattern)
    if "[" in place and os.path.exists(os.path.join(git.root, place.lstrip("/"))):
        pattern = re.sub(r"[\[\]]", r"\\\g<0>", place) + pattern[len(place) :]
    if not pattern or not scopes.is_valid([pattern]):
        raise UsageError(f"'{pattern}' is not a gitignore-style pattern, such as src/**/*.py.")
    return pattern


def _before_wildcard(pattern: str) -> str:
    return re.sub(r"[^/]*[*?{].*", "", pattern)


def checked(git: Git, given: dict[str, Any]) -> dict[str, Any]:
    """Attributes as a person typed them, spelled as they are stored. None means not given."""
    values = {name: value for name, value in given.items() if value is not None}
    if "title" in values:
        values["title"] = one_line(values["title"])
    if "category" in values:
        values["category"] = choice("category", values["category"], CATEGORIES)
    for field in fields.FIELDS:
        if field.attribute in values:
            values[field.attribute] = _checked_value(git, field, values[field.attribute])
    return values


def _patterns(git: Git, typed: str) -> list[str]:
    """People list scopes with commas, as the file does. A comma in braces is part of one."""
    if os.path.exists(os.path.join(git.start, typed)):
        return [typed] if typed else []
    return [part for part in re.findall(r"(?:\{[^{}]*\}|[^,])+", typed) if part.strip()]


def trigger_values(flags: dict[str, Any]) -> dict[str, Any]:
    """Take the trigger flags out of a command's, as attributes. A flag is one text or several."""
    values = {"enforce": flags.pop("enforce", None)}
    for attribute in TRIGGER_LISTS:
        for name in (fields.BY_KEY[attribute].key, attribute):
            given = flags.pop(name, None)
            if given is not None:
                texts = [given] if isinstance(given, str) else given
                values[attribute] = [*values.get(attribute, []), *texts]
    return {name: value for name, value in values.items() if value is not None}


def _checked_value(git: Git, field: fields.Field, value: Any) -> Any:
    if field.attribute == "paths":
        return [scope(git, pattern) for typed in value for pattern in _patterns(git, typed)]
    if field.attribute in ("branches", "tools"):
        # People list these with commas, as the file does.
        value = [name for typed in value for name in typed.split(",")]
    if field.attribute in TRIGGER_LISTS:
        return list(dict.fromkeys(filter(None, (text.strip() for text in value))))
    if field.attribute == "enforce" and keyword(value) in ("", "none", "off"):
        return None
    if field.kind == "choice":
        return choice(field.attribute, value, field.choices)
    if field.kind == "fraction":
        return fraction(value)
    return value


def build(draft: Draft, location: str, run: str | None, author: str | None) -> Learning:
    storable(*fields.texts(draft), run, location)
    body = clean_body(draft.body)
    title = one_line(draft.title or "") or derive_title(body)
    if not title or not any(map(str.isalnum, title + body)):
        raise UsageError("The text holds no words: give the rule in a sentence or two.")
    id = draft.id or random_id()
    values = {name: getattr(draft, name) for name in fields.ATTRIBUTES}
    values.update(
        id=id,
        title=title,
        body=body,
        confidence=SOURCES[draft.source] if draft.confidence is None else draft.confidence,
        run=draft.run or run or None,
        author=draft.author or author,
        date=draft.date or now().date().isoformat(),
        model=draft.model or None,
        ref=draft.ref or None,
    )
    learning = Learning(**values, file=file_for(location, title, id))
    # A new rule's paths may be the very thing that it protects.
    learning = with_excuse(learning if learning.paths else with_implied_trigger(learning))
    # This refuses text that would not read back as one entry.
    apply_changes(None, learning.file, [Change(None, learning)])
    return learning


def has_trigger(rule: Learning | Draft) -> bool:
    """Whether it says more of when it applies than its paths do."""
    return bool(rule.enforce or rule.commands or rule.tools or rule.adds or rule.needs)


def with_implied_trigger(learning: Learning) -> Learning:
    """An enforced rule with no command or text to refuse gets the one that its words forbid."""
    if not learning.enforce or learning.names_an_act or learning.needs:
        return learning
    from gitlearn.core.triggers import advice

    found = advice.enforceable(replace(learning, enforce=None), triggers_describe_mistake=False)
    return replace(found, enforce=learning.enforce) if found else learning


def with_excuse(learning: Learning) -> Learning:
    """With the `unless` that keeps its command from matching its own advice."""
    if not learning.commands:
        return learning
    from gitlearn.core.triggers import advice

    return advice.with_excuse(learning)


def note_triggers(ws: Workspace, learning: Learning) -> None:
    """Say at once what lint would say later of triggers that do nothing."""
    is_scoped = learning.paths and not learning.enforce and not ws.is_personal
    if is_scoped and not scopes.matches(learning.scope, worktree.list_files(ws.git)):
        ws.note(f"The scope {', '.join(learning.paths)} matches no file yet.")
    if not learning.enforce and not any(getattr(learning, name) for name in TRIGGER_LISTS):
        return
    from gitlearn.core.triggers import advice, in_words

    if learning.enforce and not advice.refuses_nothing(learning):
        ws.note(f"{learning.id} refuses: {in_words.refused(learning)}")
    # A call is surely code, and a pattern that starts with a mark has been thought about.
    words = [text for text in learning.adds if re.fullmatch(r"@?\w[^(]*", text)]
    if learning.enforce and words:
        ws.note(
            f"'{words[0]}' is not refused inside a comment or string. If that is where it goes, "
            f"start with the opening mark: --adds '// {words[0]}' or --adds '\"*{words[0]}'."
        )
    if learning.enforce and not (learning.has_triggers or learning.needs):
        ws.note(f"{learning.id} refuses nothing: give it --command, --adds, --needs or --path.")
    for problem in advice.why_never(learning):
        ws.note(f"{learning.id}: {problem}.")


def quotation(evidence: str) -> str:
    return one_line(redact(evidence), 400)


def flags_of(learning: Learning) -> list[str]:
    """What a reviewer should know before trusting the text."""
    return [flag.message for flag in guards.flags(learning)]


def note_flags(ws: Workspace, id: str, flags: list[str]) -> None:
    for flag in flags:
        ws.note(f"{id} {flag}, so it is flagged for the reviewer.")
