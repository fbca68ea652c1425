"""The rules of one commit, staging area or working tree, as the index holds them."""

from __future__ import annotations

import json
import sys
from array import array
from collections.abc import Callable, Container, Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from gitlearn.core.layout import SHARED, Agent, Layout
from gitlearn.core.problem import Problem
from gitlearn.core.prompt import ShownRule
from gitlearn.core.scopes import Scope
from gitlearn.core.triggers.conditions import on_branch
from gitlearn.stores.index.database import Database

if TYPE_CHECKING:
    from gitlearn.core.model import Learning

# A set of rows is a mask with a byte for each row number, so a query needs no join to filter by it.
IN_MASK = "substr(?, {}, 1) = x'01'"
# Texts that most entries share, and need not each hold.
_REPEATED = ("category", "source", "tier", "date", "author", "reviewer")
_LISTED = "(SELECT value FROM json_each(?))"


class IndexedFile(NamedTuple):
    number: int
    path: str
    blob: str
    # These three are JSON.
    agent: str | None
    entries: str | None
    problems: str


class Unreadable(NamedTuple):
    """A rule file's first error, because of which some of its rules may be missing or weaker."""

    path: str
    line: int
    message: str


class RuleRow(NamedTuple):
    """What is needed to order a rule and make room for it, without reading its text."""

    number: int
    id: str
    tokens: int
    # Whether it waits for a trigger. An enforced rule does not, since that would be too late.
    has_trigger: bool
    # Whether `adds` narrows its scope.
    has_adds: bool


def numbers_of(packed: bytes) -> array[int]:
    numbers = array("I")
    numbers.frombytes(packed)
    return numbers


def mask_of(numbers: Iterable[int]) -> bytearray:
    listed = list(numbers)
    mask = bytearray(max(listed, default=0))
    for number in listed:
        mask[number - 1] = 1
    return mask


def _learnings(fields: list[dict[str, Any]]) -> list[Learning]:
    if not fields:
        return []
    # It needs `dataclasses`, which would add a sixth to a prompt's hook.
    from gitlearn.core.model import Learning

    return [Learning(**values) for values in fields]


def load_agent(fields: list[Any]) -> Agent:
    agent = Agent(*fields)
    return agent._replace(problems=[Problem(*problem) for problem in agent.problems])


class Snapshot:
    def __init__(self, db: Database, key: str, summary: str, visible: bytes) -> None:
        self.db = db
        self.key = key
        parsed = json.loads(summary)
        self._spans: dict[str, list[int]] = parsed["spans"]
        self._visible = numbers_of(visible)
        self._rule_rows: dict[int, RuleRow] = {}
        self._masks: dict[tuple[str, ...], bytearray] = {}
        self.unreadable = [Unreadable(*error) for error in parsed["errors"]]
        self.damaged = [error.path for error in self.unreadable]
        self.layout = Layout(map(load_agent, parsed["agents"]), self._spans)

    def mask(self, locations: Iterable[str] | None = None) -> bytearray:
        """The active entries in those collections or, by default, in all."""
        key = tuple(locations or self._spans)
        if key not in self._masks:
            numbers = array("I")
            for location in key:
                start, end = self._spans.get(location, (0, 0))
                numbers += self._visible[start:end]
            self._masks[key] = mask_of(numbers)
        return bytearray(self._masks[key])

    @cached_property
    def everything(self) -> bytearray:
        return self.mask()

    def strongest(self, mask: bytearray, limit: int = -1) -> list[int]:
        return self._numbers(mask, "1", limit=limit, most=True)

    def core(self, mask: bytearray) -> list[int]:
        return self._numbers(mask, "core")

    def of_run(self, run: str) -> list[int]:
        return self._numbers(self.everything, "run = ?", run)

    def with_ids(self, mask: bytearray, ids: Iterable[str]) -> list[int]:
        listed = list(ids)
        return self._numbers(mask, f"id IN {_LISTED}", json.dumps(listed)) if listed else []

    def starting(self, prefix: str, limit: int) -> list[int]:
        return self._numbers(self.everything, "instr(id, ?) = 1", prefix, limit=limit)

    def untriggered(self, mask: bytearray, limit: int) -> list[int]:
        return self._numbers(mask, "NOT has_trigger", limit=limit, most=True)

    def any_trigger_within(self, mask: bytearray, tokens: int) -> bool:
        """Whether some rule that waits for a trigger is no longer than that."""
        return bool(self._numbers(mask, "has_trigger AND tokens <= ?", tokens, limit=1))

    def by_strength(self, numbers: Iterable[int]) -> list[int]:
        query = f"SELECT n FROM learnings WHERE n IN {_LISTED} ORDER BY +strength DESC, tokens, n"
        return [number for (number,) in self.db.rows(query, json.dumps(list(numbers)))]

    def for_other_branches(self, current_branch: Callable[[], str | None]) -> list[int]:
        """The rows whose `branch` does not hold here. Most stores never need to ask."""
        rows = self.db.rows("SELECT n, branches FROM learnings WHERE branches IS NOT NULL")
        branch = current_branch() if rows else None
        return [n for n, branches in rows if not on_branch(json.loads(branches), branch)]

    def enforced(self, mask: bytearray) -> list[int]:
        return self._numbers(mask, "enforced")

    def replacing(self, mask: bytearray) -> list[int]:
        """The rows that name another rule in `from`."""
        return self._numbers(mask, "replaces")

    def secret(self, mask: bytearray) -> list[int]:
        """The rows that hold a credential, which was committed by hand."""
        return self._numbers(mask, "secret")

    def corrected_since(self, mask: bytearray, day: str) -> list[int]:
        """People's corrections, the newest first."""
        query = (
            f"SELECT n FROM learnings WHERE corrected >= ? AND {IN_MASK.format('n')} "
            "ORDER BY corrected DESC, n DESC"
        )
        return [number for (number,) in self.db.rows(query, day, mask)]

    def scoped(self, mask: bytearray) -> dict[int, Scope]:
        query = f"SELECT n, scope FROM learnings WHERE scope IS NOT NULL AND {IN_MASK.format('n')}"
        return {number: json.loads(scope) for number, scope in self.db.rows(query, mask)}

    def rule_rows(self, numbers: Iterable[int]) -> list[RuleRow]:
        listed = list(numbers)
        query = (
            "SELECT n, learnings.id, tokens, has_trigger, has_adds "
            "FROM json_each(?) CROSS JOIN learnings ON n = value"
        )
        # The steps of a delivery ask about the same rows several times.
        if missing := [number for number in listed if number not in self._rule_rows]:
            for row in self.db.rows(query, json.dumps(missing)):
                self._rule_rows[row[0]] = RuleRow._make(row)
        return [self._rule_rows[number] for number in listed]

    def _numbers(
        self, mask: bytearray, where: str, *parameters: Any, limit: int = -1, most: bool = False
    ) -> list[int]:
        """The rows that pass, strongest first and then shortest. `most` says that most rows do."""
        # The plus keeps SQLite from walking every row in order to find a few.
        query = (
            f"SELECT n FROM learnings WHERE {where} AND {IN_MASK.format('n')} "
            f"ORDER BY {'' if most else '+'}strength DESC, tokens, n LIMIT ?"
        )
        return [number for (number,) in self.db.rows(query, *parameters, mask, limit)]

    def load(self, numbers: Iterable[int]) -> list[Learning]:
        """Entries by row number. They have no line; `learnings` has."""
        listed = list(numbers)
        found = self._fields(listed) if listed else {}
        return _learnings([json.loads(found[number]) for number in listed])

    def shown(self, numbers: Iterable[int]) -> list[ShownRule]:
        query = "SELECT shown FROM json_each(?) CROSS JOIN learning_json ON n = value"
        rows = self.db.rows(query, json.dumps(list(numbers)))
        return [ShownRule(*json.loads(shown)) for (shown,) in rows]

    def _fields(self, numbers: list[int]) -> dict[int, str]:
        query = "SELECT n, json FROM learning_json WHERE n IN (SELECT value FROM json_each(?))"
        return dict(self.db.rows(query, json.dumps(numbers)))

    def ids(self) -> list[str]:
        query = f"SELECT id FROM learnings WHERE {IN_MASK.format('n')}"
        return [id for (id,) in self.db.rows(query, self.everything)]

    def get(self, id: str) -> Learning | None:
        """The active entry with this id."""
        rows = self.db.rows("SELECT n FROM learnings WHERE id = ?", id)
        found = self.load(n for (n,) in rows if self.everything[n - 1 : n] == b"\1")
        return found[0] if found else None

    @cached_property
    def files(self) -> list[IndexedFile]:
        """Each file that may be an agent file or part of a collection."""
        packed = self.db.value("SELECT files FROM snapshots WHERE key = ?", self.key)
        query = "SELECT * FROM files WHERE n IN (SELECT value FROM json_each(?)) ORDER BY path"
        return [
            IndexedFile(*row) for row in self.db.rows(query, json.dumps(list(numbers_of(packed))))
        ]

    def other_markdown_paths(self) -> list[str]:
        """Outside the collections. Some may be of other commits."""
        query = "SELECT DISTINCT path FROM files WHERE entries IS NULL"
        return [path for (path,) in self.db.rows(query)]

    @cached_property
    def _collected(self) -> list[IndexedFile]:
        return [file for file in self.files if self.layout.location_of(file.path)]

    @cached_property
    def _placed(self) -> list[tuple[int, int, str]]:
        """The row, line and file of every entry, inactive ones too."""
        files = json.loads(f"[{','.join(file.entries or '[]' for file in self._collected)}]")
        placed = []
        for file, entries in zip(self._collected, files, strict=True):
            placed += [(number, line, file.path) for number, line, _ in entries]
        return placed

    def _with_lines(self, placed: list[tuple[int, int, str]]) -> list[Learning]:
        entries: list[Learning] = []
        # A part at a time, since the JSON takes more memory than the entries do.
        for start in range(0, len(placed), 5000):
            part = placed[start : start + 5000]
            fields = self._fields([number for number, _, _ in part])
            loaded = json.loads(f"[{','.join(fields[number] for number, _, _ in part)}]")
            for (_, line, _), values in zip(part, loaded, strict=True):
                values.update(
                    {key: sys.intern(values[key]) for key in _REPEATED if values.get(key)}
                )
                values["line"] = line
            entries += _learnings(loaded)
        return entries

    @cached_property
    def learnings(self) -> list[Learning]:
        """Every entry, inactive ones too, in file order."""
        return self._with_lines(self._placed)

    @cached_property
    def rows(self) -> dict[int, Learning]:
        return {at[0]: entry for at, entry in zip(self._placed, self.learnings, strict=True)}

    def around(self, files: Container[str]) -> list[Learning]:
        """The entries of some files, and all that count against the same caps or share an id."""
        own = json.dumps([number for number, _, file in self._placed if file in files])
        of_own = "IN (SELECT {} FROM learnings WHERE n IN (SELECT value FROM json_each(?1)))"
        query = (
            f"SELECT n FROM learnings WHERE id {of_own.format('id')} UNION "
            f"SELECT n FROM learnings WHERE run {of_own.format('run')} UNION "
            "SELECT n FROM learnings WHERE core"
        )
        peers = {number for (number,) in self.db.rows(query, own)}
        return self._with_lines(
            [at for at in self._placed if at[0] in peers or not at[2].startswith(SHARED)]
        )

    @property
    def problems(self) -> list[tuple[str, Problem]]:
        found = []
        for file in self._collected:
            if file.problems != "[]":
                found += [(file.path, Problem(*problem)) for problem in json.loads(file.problems)]
        return found
