"""mulch's expertise files: JSON Lines, an entry for each record."""

from __future__ import annotations

import json
import re
from typing import Any

from gitlearn.adapters.rulefiles import wording
from gitlearn.adapters.rulefiles.logs import find_date
from gitlearn.adapters.rulefiles.result import Rules

_CATEGORIES = {"pattern": "pattern", "decision": "pattern", "failure": "error-fix"}
_MAIN = ("content", "description", "rationale")
# Custom types declare fields of their own, so all text is kept but for these.
_NOT_TEXT = (
    "id",
    "type",
    "name",
    "title",
    "classification",
    "status",
    "date",
    "owner",
    "supersedes",
    *_MAIN,
)


def read_records(lines: list[str], rules: Rules) -> None:
    records = []
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
            json.dumps(record, ensure_ascii=False).encode()  # Half a surrogate pair is unwritable.
        except (ValueError, RecursionError):
            rules.leave_out(number, line, "not valid JSON")
            continue
        if not isinstance(record, dict) or not isinstance(record.get("type"), str):
            rules.leave_out(number, line, "not a mulch record")
        elif record.get("status") in ("archived", "deprecated"):
            rules.leave_out(number, line, record["status"])
        else:
            records.append((number, line, record))
    replaced_by = {}
    for number, _, record in records:
        older = record.get("supersedes")
        if not isinstance(older, list):
            older = [older]
        for id in older:
            if isinstance(id, str) and id != record.get("id"):
                replaced_by[id] = number
    for number, line, record in records:
        if newer := replaced_by.get(str(record.get("id"))):
            rules.leave_out(number, line, f"superseded by the record on line {newer}")
        else:
            _read_record(number, line, record, rules)
    rules.left_out.sort()


def _read_record(number: int, line: str, record: dict[str, Any], rules: Rules) -> None:
    texts = {key: value.strip() for key, value in record.items() if isinstance(value, str)}
    title = " ".join((texts.get("title") or texts.get("name", "")).split())
    passages = [texts[key] for key in _MAIN if texts.get(key)]
    if title and texts.get("rationale"):
        passages[0] = f"{title}: {passages[0]}"  # A rationale alone does not say what was decided.
    passages += [
        f"{key.replace('_', ' ').capitalize()}: {text}"
        for key, text in texts.items()
        if text and key not in _NOT_TEXT and not key.endswith("_at")
    ]
    if not passages:
        rules.leave_out(number, line, "a record with no text")
        return
    body = "\n\n".join(passages)
    rules.add(
        number,
        body,
        title=title or None,
        category=_CATEGORIES.get(record["type"]) or wording.category(body),
        date=find_date(texts.get("date") or texts.get("recorded_at", "")),
        paths=_scope(record),
    )


def _scope(record: dict[str, Any]) -> list[str]:
    folders, files = (_names(record.get(key)) for key in ("dir_anchors", "files"))
    if "" in folders or "." in folders:
        return []  # The root covers every file.
    return [f"{name}/**" for name in folders] + [name for name in files if name]


def _names(paths: Any) -> list[str]:
    listed = paths if isinstance(paths, list) else []
    names = [path.removeprefix("./").strip("/") for path in listed if isinstance(path, str)]
    return [re.sub(r"[\[\]]", r"\\\g<0>", name) for name in names]
