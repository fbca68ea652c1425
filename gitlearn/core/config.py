"""The settings in `.gitlearn/config.yaml`."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from gitlearn.core.constants import SOURCES
from gitlearn.core.decoding import decode, load_yaml
from gitlearn.core.errors import GitlearnError
from gitlearn.core.problem import Problem
from gitlearn.core.text import keyword, one_line, parse_fraction

CONFIG_PATH = ".gitlearn/config.yaml"
WORKFLOWS = ("local", "pull-request")


class Config(NamedTuple):
    workflow: str = "local"
    min_confidence: float = 0.8
    duplicate_overlap: float = 0.6
    max_per_run: int = 3
    max_applied: int | None = None
    budget: int = 3000
    auto_accept: Iterable[str] = ()
    decisions: str = "own"
    model: str | None = None
    criteria: str | None = None
    core_rules: int = 20
    core_tokens: int = 500
    outcome_hours: int = 48
    group_size: int = 3
    pattern_references: int = 5
    core_references: int = 10
    core_confidence: float = 0.95
    demote_failures: int = 3
    archive_days: int = 30
    archive_confidence: float = 0.9
    refresh_minutes: int = 0
    host_model: bool = False
    model_calls_per_day: int = 50

    @property
    def own_cap(self) -> int:
        """How many rules of an agent's own collection one delivery holds. Ten is AgentUse's."""
        return 10 if self.max_applied is None else self.max_applied


def _choice(*choices: str) -> Callable[[Any], str]:
    def read(value: Any) -> str:
        if keyword(str(value)) not in choices:
            raise ValueError(f"use {', '.join(choices[:-1])} or {choices[-1]}")
        return keyword(str(value))

    return read


def _fraction(value: Any) -> float:
    try:
        return parse_fraction(str(value))
    except ValueError:
        raise ValueError("use a number from 0 to 1") from None


def _whole(value: Any) -> int:
    if not re.fullmatch(r"\d{1,9}(\.0+)?|\d{1,3}(,\d{3}){1,2}", str(value).strip()):
        raise ValueError("use a whole number, 0 or more")
    return int(float(str(value).replace(",", "")))


def _flag(value: Any) -> bool:
    return _choice("true", "false")(value) == "true"


def read_text(value: Any) -> str:
    if not isinstance(value, str):
        raise ValueError("use text")
    return value.strip()


def _sources(value: Any) -> list[str]:
    items = value if isinstance(value, list) else str(value).split(",")
    return [_choice(*SOURCES)(item) for item in items]


_BY_TYPE: dict[type, Callable[[Any], Any]] = {int: _whole, float: _fraction, bool: _flag}
_READERS: dict[str, Callable[[Any], Any]] = {
    **{
        name: _BY_TYPE.get(type(value), read_text) for name, value in Config._field_defaults.items()
    },
    "workflow": _choice(*WORKFLOWS),
    "decisions": _choice("own", "team", "none"),
    "auto_accept": _sources,
    "max_applied": _whole,
}


def read_settings(
    raw: dict[Any, Any], readers: dict[str, Callable[[Any], Any]], text: str
) -> tuple[dict[str, Any], list[Problem]]:
    """A wrong value is an error. An unknown key is a warning, so newer files suit older hooks."""
    values, problems = {}, []
    for key, value in raw.items():
        name = keyword(str(key)).replace("-", "_")
        if name not in readers:
            from difflib import get_close_matches

            nearest = get_close_matches(name, readers, n=1)
            advice = f"did you mean '{nearest[0]}'?" if nearest else "it is ignored"
            problems.append(
                Problem(line_of(key, text), f"unknown key '{key}': {advice}", "warning")
            )
        elif value is not None:
            try:
                values[name] = readers[name](value)
            except ValueError as error:
                message = f"{key} cannot be '{one_line(str(value), 60)}': {error}"
                problems.append(Problem(line_of(key, text), message))
    return values, problems


def line_of(key: Any, text: str) -> int:
    found = re.search(rf"(?mi)^[ \t]*{re.escape(str(key))}[ \t]*:", text)
    return text.count("\n", 0, found.start()) + 1 if found else 1


def file_problem(error: GitlearnError, offset: int = 0) -> Problem:
    line = re.search(r"line (\d+)", error.message)
    return Problem(int(line[1]) + offset if line else 1, error.message.rstrip("."))


def parse_config(data: bytes | None) -> tuple[Config, list[Problem]]:
    """Never raises: what cannot be read keeps its default and is a problem."""
    if not data:
        return Config(), []
    try:
        text = decode(data, "the file")
        raw = load_yaml(text, "the file") or {}
    except GitlearnError as error:
        return Config(), [file_problem(error)]
    if not isinstance(raw, dict):
        return Config(), [Problem(1, "the file is not a mapping: write `key: value` lines")]
    values, problems = read_settings(raw, _READERS, text)
    return Config(**values), problems


def check(path: str, problems: Iterable[Problem]) -> list[str]:
    """Raise the first error among a settings file's problems, and return its warnings."""
    warnings = []
    for problem in problems:
        message = f"{path}:{problem.line}: {problem.message}"
        message += "" if message.endswith("?") else "."
        if problem.severity == "error":
            raise GitlearnError("config", message)
        warnings.append(message)
    return warnings
