"""Building snapshots. Files are keyed by blob id, so a new one costs only its changed files."""

from __future__ import annotations

import hashlib
import json
from array import array
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from gitlearn.adapters.git import objects, refs
from gitlearn.adapters.git.runner import Git
from gitlearn.core import prompt, scopes
from gitlearn.core.agent_file import is_agent_file, parse_agent
from gitlearn.core.fileformat.grammar import emptiness, parse_bytes
from gitlearn.core.fileformat.salvage import salvage
from gitlearn.core.guards.checks import redact_secrets
from gitlearn.core.layout import Agent, Layout, conventional_location, may_matter
from gitlearn.core.model import Learning
from gitlearn.core.problem import Problem
from gitlearn.stores.index.database import Database
from gitlearn.stores.index.snapshot import Unreadable, load_agent, numbers_of
from gitlearn.stores.index.terms import indexed, key_words

KEPT_SNAPSHOTS = 200
MAX_AGENT_FILE_BYTES = 2**20
# Stands for the blob of a symbolic link or a submodule, neither of which is ever followed.
LINK = "link"
_NOT_FILES = {"120000": LINK, "160000": LINK}
_LINK_PROBLEM = (
    "this is a symbolic link or a submodule, which is not read: use real files, "
    "or `gitlearn shared add NAME URL` for another repository's rules"
)

Overlay = Mapping[str, bytes | str | None]


@dataclass
class _File:
    number: int | None
    path: str
    blob: str
    agent: str | None = None
    entries: str | None = None
    problems: str = "[]"


def overlay_blobs(overlay: Overlay) -> dict[str, str | None]:
    """Keys for content that is in no commit."""
    return {
        path: hashlib.sha256(data).hexdigest() if isinstance(data, bytes) else data
        for path, data in overlay.items()
    }


def build(
    git: Git, db: Database, key: str, commit: str | None, overlay: Overlay, agents: list[Agent]
) -> None:
    """Store the snapshot of a commit, with some files laid over it and some agents added."""
    plain = not overlay and not agents
    query = "SELECT key, base FROM snapshots WHERE key = base ORDER BY key = ? DESC, rowid DESC"
    known = db.rows(query + " LIMIT 1", commit)
    previous = known[0][1] if known and refs.resolve(git, known[0][1]) else None
    changed: dict[str, str | None] = {}
    if previous != commit:
        for path, _, new in objects.diff_trees(git, previous, commit):
            if may_matter(path):
                changed[path] = _NOT_FILES.get(new.mode, new.id) if new else None
    blobs = overlay_blobs(overlay)
    changed.update(blobs)
    # Room for a whole build, so that readers are not locked out until it commits.
    db.rows("PRAGMA cache_size = -65536")
    with db.transaction():
        if db.value("SELECT 1 FROM snapshots WHERE key = ?", key):
            return
        if previous and plain and not changed:
            query = "SELECT summary, visible, files FROM snapshots WHERE key = ?"
            stored = db.rows(query, previous)[0]
        else:
            contents = {}
            for path, data in overlay.items():
                if isinstance(data, bytes):
                    contents[str(blobs[path])] = data
            stored = _Builder(git, db, contents).build(previous, changed, agents)
        db.rows("INSERT INTO snapshots VALUES (?, ?, ?, ?, ?)", key, commit, *stored)
        db.rows("DELETE FROM snapshots WHERE rowid <= last_insert_rowid() - ?", KEPT_SNAPSHOTS)


class _Builder:
    def __init__(self, git: Git, db: Database, contents: dict[str, bytes]) -> None:
        self.git, self.db, self.contents = git, db, contents
        self._last_row = self._last("learnings")
        self._new: dict[bytes, tuple[int, Learning, str]] = {}

    def build(
        self, previous: str | None, changed: Mapping[str, str | None], extra: list[Agent]
    ) -> tuple[str, bytes, bytes]:
        files = self._files(previous, changed)
        # Any markdown file may be an agent file, but a huge one is not worth reading to find out.
        others = [f.blob for f in files if f.number is None and not conventional_location(f.path)]
        stored = [blob for blob in others if blob not in self.contents and blob != LINK]
        small = objects.at_most(self.git, stored, MAX_AGENT_FILE_BYTES)
        self.contents.update(objects.read_objects(self.git, small))
        for file in files:
            if file.number is None and not conventional_location(file.path):
                data = self.contents.get(file.blob, b"")
                if is_agent_file(file.path, data):
                    file.agent = json.dumps(parse_agent(file.path, data))
        agents = [load_agent(json.loads(file.agent)) for file in files if file.agent]
        layout = Layout([*agents, *extra], [])

        located = []
        for file in files:
            if location := layout.location_of(file.path):
                located.append((file, location))
        unparsed = [file for file, _ in located if file.entries is None]
        self._read(unparsed)
        for file in unparsed:
            self._parse(file)
        self._store([file for file in files if file.number is None])
        return self._summary(layout, located, files)

    def _files(self, previous: str | None, changed: Mapping[str, str | None]) -> list[_File]:
        packed = self.db.value("SELECT files FROM snapshots WHERE key = ?", previous) or b""
        query = "SELECT * FROM files WHERE n IN (SELECT value FROM json_each(?))"
        rows = self.db.rows(query, json.dumps(list(numbers_of(packed))))
        files = [_File(*row) for row in rows if row[1] not in changed]
        for path, blob in changed.items():
            if blob:
                rows = self.db.rows("SELECT * FROM files WHERE blob = ? AND path = ?", blob, path)
                files.append(_File(*rows[0]) if rows else _File(None, path, blob))
        return files

    def _read(self, files: list[_File]) -> None:
        missing = [f.blob for f in files if f.blob not in self.contents and f.blob != LINK]
        self.contents.update(objects.read_objects(self.git, missing))

    def _parse(self, file: _File) -> None:
        learnings: list[Learning] = []
        if file.blob == LINK:
            problems = [Problem(1, _LINK_PROBLEM)]
        elif not file.path.lower().endswith(".md"):
            problems = [Problem(1, "only .md files are read in a collection: rename or move it")]
        else:
            document = parse_bytes(self.contents[file.blob], file.path)
            learnings = document.learnings
            if document.broken and not learnings:
                learnings = salvage(self.contents[file.blob], file.path)
            problems = [*document.problems, *filter(None, [emptiness(document)])]
        placed = [(self._row(learning), learning.line, learning.active) for learning in learnings]
        file.entries, file.problems = json.dumps(placed), json.dumps(problems) if problems else "[]"
        if file.number is not None:
            query = "UPDATE files SET entries = ?, problems = ? WHERE n = ?"
            self.db.rows(query, file.entries, file.problems, file.number)

    def _row(self, learning: Learning) -> int:
        """One row per distinct entry, so that editing a long file indexes only what changed."""
        values = {k: v for k, v in vars(learning).items() if (v or k in _KEPT) and k != "line"}
        text = json.dumps(values)
        digest = hashlib.sha256(text.encode()).digest()[:16]
        if digest not in self._new:
            query = "SELECT n FROM learnings WHERE digest = ?"
            if self._last_row and (known := self.db.value(query, digest)):
                return int(known)
            self._new[digest] = (self._last_row + len(self._new) + 1, learning, text)
        return self._new[digest][0]

    def _store(self, files: list[_File]) -> None:
        insert = self.db.sql.executemany
        rows = self._new.values()
        columns = ((n, digest, *_keys(learning)) for digest, (n, learning, _) in self._new.items())
        insert(f"INSERT INTO learnings VALUES (?{', ?' * 14})", columns)
        forms = ((n, text, _shown(learning)) for n, learning, text in rows)
        insert("INSERT INTO learning_json VALUES (?, ?, ?)", forms)
        texts = ((n, *_columns(learning)) for n, learning, _ in rows)
        insert("INSERT INTO learnings_text (rowid, title, body) VALUES (?, ?, ?)", texts)
        for number, file in enumerate(files, self._last("files") + 1):
            file.number = number
        insert(
            "INSERT INTO files VALUES (?, ?, ?, ?, ?, ?)", (tuple(vars(f).values()) for f in files)
        )

    def _last(self, table: str) -> int:
        """Numbers are never used twice, so an old mask or vector cannot mean another row."""
        return int(self.db.value("SELECT seq FROM sqlite_sequence WHERE name = ?", table) or 0)

    def _summary(
        self, layout: Layout, located: list[tuple[_File, str]], files: list[_File]
    ) -> tuple[str, bytes, bytes]:
        placed = json.loads(f"[{','.join(file.entries or '[]' for file, _ in located)}]")
        members: dict[str, list[int]] = defaultdict(list)
        for (_, place), entries in zip(located, placed, strict=True):
            members[place] += [number for number, _, active in entries if active]
        visible, spans = array("I"), {}
        for place, numbers in members.items():
            spans[place] = [len(visible), len(visible) + len(numbers)]
            visible.extend(numbers)
        errors = list(filter(None, (_first_error(file) for file, _ in located)))
        summary = {"agents": list(layout.agents.values()), "spans": spans, "errors": errors}
        every = array("I", [file.number for file in files if file.number])
        return json.dumps(summary), visible.tobytes(), every.tobytes()


def _first_error(file: _File) -> Unreadable | None:
    if file.problems != "[]":
        for line, message, severity, _ in json.loads(file.problems):
            if severity == "error":
                return Unreadable(file.path, line, message)
    return None


# Fields for which an empty value is not the default.
_KEPT = ("body", "confidence")


def _keys(learning: Learning) -> tuple[object, ...]:
    """The columns of `learnings`, from `id` on."""
    source, confidence, date = learning.strength
    text = prompt.rule_bullet(learning)
    return (
        learning.id,
        learning.tier == "core",
        learning.run,
        json.dumps(scopes.compiled(learning.scope)) if learning.scope else None,
        f"{source + (4 if learning.is_personal else 9)}{confidence:.4f}{date:0<10}",
        prompt.bullet_tokens(text),
        # An enforced rule does not wait for its trigger, which would be too late.
        bool(learning.has_triggers or learning.folder) and not learning.enforce,
        bool(learning.adds),
        learning.date if learning.source == "approval" else None,
        redact_secrets(text) != text,
        bool(learning.enforce and (learning.has_triggers or learning.needs)),
        any(not id.startswith("d_") for id in learning.derived_from),
        json.dumps(learning.branches) if learning.branches else None,
    )


def _shown(learning: Learning) -> str:
    return json.dumps(prompt.shown(learning)._replace(key_words=key_words(learning.text)))


def _columns(learning: Learning) -> tuple[str, str]:
    return indexed(learning.title), indexed(learning.body)


def prune(db: Database, keep: str, live: int) -> None:
    """Forget old snapshots once their wordings are many enough to weigh on search scores."""
    if db.value("SELECT count(*) FROM learnings") <= live * 1.25 + 100:
        return
    with db.transaction():
        old = "rowid <= (SELECT max(rowid) FROM snapshots) - 8"
        db.rows(f"DELETE FROM snapshots WHERE key != ? AND {old}", keep)
        files: set[int] = set()
        for (packed,) in db.rows("SELECT files FROM snapshots"):
            files.update(numbers_of(packed))
        db.rows(
            "DELETE FROM files WHERE n NOT IN (SELECT value FROM json_each(?))",
            json.dumps(list(files)),
        )
        used = "SELECT json_extract(value, '$[0]') FROM files, json_each(files.entries)"
        for number, text in db.rows(f"SELECT n, json FROM learning_json WHERE n NOT IN ({used})"):
            forget = (
                "INSERT INTO learnings_text (learnings_text, rowid, title, body) VALUES (?, "
                "?, ?, ?)"
            )
            db.rows(forget, "delete", number, *_columns(Learning(**json.loads(text))))
            db.rows("DELETE FROM learnings WHERE n = ?", number)
            db.rows("DELETE FROM learning_json WHERE n = ?", number)
        db.rows("INSERT INTO learnings_text (learnings_text) VALUES ('optimize')")
