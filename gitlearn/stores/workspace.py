"""One repository as gitlearn sees it for the length of one command.

The indexer and the parsers are imported where they are used: a prompt finds its snapshot built.
"""

from __future__ import annotations

import json
import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from gitlearn.adapters.git import objects, refs, repo_paths, worktree
from gitlearn.adapters.git.repo_paths import RepoPaths
from gitlearn.adapters.git.runner import Git
from gitlearn.adapters.models import embeddings
from gitlearn.core.config import Config, check
from gitlearn.core.errors import GitlearnError, UsageError
from gitlearn.core.events import digest
from gitlearn.core.layout import AGENT_SUFFIXES, SHARED, SUFFIX, Agent, agent_name, may_matter
from gitlearn.stores import trust
from gitlearn.stores.index import database
from gitlearn.stores.index.snapshot import Snapshot, load_agent
from gitlearn.stores.local.files import WRITE_LOCK, folder_in
from gitlearn.stores.local.locks import exclusive

if TYPE_CHECKING:
    from gitlearn.stores.index.indexer import Overlay
    from gitlearn.stores.index.vectors import Vectors

T = TypeVar("T")
LEDGER_BRANCH = "gitlearn-ledger"
# Indexing this many takes about five seconds, and hosts allow a hook ten.
QUICK_FILES = 20_000


def personal_root() -> str:
    """The repository of a person's own rules, which may not exist yet."""
    data = os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share")
    return os.path.join(data, "gitlearn", "personal")


def within(
    path: str, job: Callable[[Workspace], T], note: Callable[[str], None], *, hurried: bool = False
) -> T:
    """Run a job in a repository. If the index fails it, run it on a new one, then in memory.

    A `hurried` job, such as a hook's, does not wait for another process to finish with the index,
    and starts git only if it needs it.
    """
    in_memory = False
    for attempt in range(3):
        workspace = Workspace(path, note, in_memory, hurried)
        try:
            return job(workspace)
        except sqlite3.DatabaseError as error:
            if attempt == 2:
                raise
            is_sound = database.is_only_unwritable(error)
        finally:
            workspace.close()
        in_memory = is_sound or attempt == 1
        if not is_sound:
            database.discard(workspace.folder)
    raise AssertionError("unreachable")


class Workspace:
    def __init__(
        self, path: str, note: Callable[[str], None], in_memory: bool = False, hurried: bool = False
    ) -> None:
        self.git = Git(path, repo_paths.find(path) if hurried else None)
        self.folder = folder_in(self.git.common_dir)
        self.hurried = hurried
        self._note = note
        self._noted: set[str] = set()
        self._in_memory = in_memory
        self._locked = False
        self._snapshots: dict[str, Snapshot] = {}

    def note(self, message: str) -> None:
        """Tell the user something that is not the command's result, once."""
        if message not in self._noted:
            self._noted.add(message)
            self._note(message)

    @contextmanager
    def collecting_notes(self) -> Iterator[list[str]]:
        """Keep the notes meanwhile in a list, for a caller that shows them itself."""
        notes: list[str] = []
        tell, self._note = self._note, notes.append
        try:
            yield notes
        finally:
            self._note = tell

    def close(self) -> None:
        if db := vars(self).pop("db", None):
            db.sql.close()

    def refresh(self) -> None:
        """Forget what was read from refs, after they may have moved."""
        for name in ("refs", "head", "trust", "config"):
            vars(self).pop(name, None)

    @cached_property
    def embedding_model(self) -> str | None:
        return self.git.setting("embeddingModel", "GITLEARN_EMBEDDING_MODEL")

    @property
    def paths(self) -> RepoPaths:
        return RepoPaths(self.git.root, self.git.git_dir, self.git.common_dir)

    @cached_property
    def db(self) -> database.Database:
        return database.Database(self.folder, in_memory=self._in_memory, hurried=self.hurried)

    @cached_property
    def remote(self) -> str | None:
        return trust.find_remote(self.git)

    @cached_property
    def refs(self) -> dict[str, refs.Ref]:
        """Gitlearn's own refs, and the branches that it reads."""
        prefix = f"refs/remotes/{self.remote}/"
        names = ("HEAD", "main", "master", LEDGER_BRANCH, "gitlearn/")
        patterns = ["refs/gitlearn/", "refs/heads/main", "refs/heads/master"]
        known = refs.list_refs(self.git, *patterns, *(prefix + name for name in names))
        if head := known.get(prefix + "HEAD"):
            known.setdefault(head.target, refs.Ref(head.commit, ""))
            local = "refs/heads/" + head.target.removeprefix(prefix)
            if local not in patterns:
                known |= refs.list_refs(self.git, local)
        return known

    @property
    def default_branch(self) -> str | None:
        return trust.default_branch(self.remote, self.refs)

    @property
    def default_commit(self) -> str | None:
        known = self.refs.get(f"refs/remotes/{self.remote}/{self.default_branch}")
        return known.commit if known else None

    @property
    def mainline(self) -> str | None:
        """The default branch's tip: the remote's or, with no remote, the local one's."""
        return next(iter(self.default_tips().values()), None) or self.head

    def default_tips(self) -> dict[str, str]:
        """The default branch's commits by name: the remote's first, then the local one's."""
        if self.default_branch and self.default_commit:
            tips = {f"{self.remote}/{self.default_branch}": self.default_commit}
            local_names = [self.default_branch]
        else:
            tips, local_names = {}, ["main", "master"]
        for name in local_names:
            if local := self.refs.get(f"refs/heads/{name}"):
                return tips | {name: local.commit}
        return tips

    @cached_property
    def head(self) -> str | None:
        return refs.resolve(self.git, "HEAD")

    @cached_property
    def trust(self) -> trust.Trust:
        found = trust.resolve(self.git, self.db, self.refs, lambda: self.head)
        if found.advice:
            self.note(found.advice)
        return found

    @cached_property
    def config(self) -> Config:
        """A wrong value keeps its default and is noted, so that no typo turns the rules off."""
        self.note_config_problems()
        return self.trust.settings.config

    def note_config_problems(self) -> None:
        settings = self.trust.settings
        for problem in settings.problems:
            try:
                [warning] = check(settings.where, [problem])
            except GitlearnError as error:
                warning = f"{error.message} Until then its default applies."
            self.note(warning)

    def trust_default_branch(self) -> None:
        """For a scratch repository, which has no branch of its own."""
        self.git.run("config", "gitlearn.trust", f"{self.remote}/{self.default_branch}")
        self.git.reread_config()
        self.refresh()

    @property
    def is_personal(self) -> bool:
        return self.git.root == os.path.realpath(personal_root())

    def check_config(self) -> None:
        """Raise the config's first error, or note its warnings."""
        settings = self.trust.settings
        for warning in check(settings.where, settings.problems):
            self.note(warning)

    def settings_file(self, path: str) -> bytes | None:
        """An agent file or other instructions, from wherever settings are trusted."""
        if self.trust.local:
            return trust.working_file(self.git, path)
        return objects.read_file(self.git, self.trust.commit, path)

    def snapshot(
        self, commit: str | None, overlay: Overlay | None = None, agent: Agent | None = None
    ) -> Snapshot:
        """A commit's rules, with some files laid over it. `agent` may be in no commit yet."""
        plain = self._snapshot(commit or "unborn", commit, {}, [])
        known = plain.layout.agents.get(agent.file) if agent else None
        known_collection = known.collection if known else None
        agents = []
        if agent and agent.collection and agent.collection != known_collection:
            agents.append(agent)
        if not overlay and not agents:
            return plain
        from gitlearn.stores.index.indexer import overlay_blobs

        key = digest(commit, json.dumps([sorted(overlay_blobs(overlay or {}).items()), agents]))
        return self._snapshot(key, commit, overlay or {}, agents)

    def stored_snapshot(self, key: str) -> Snapshot | None:
        """One that the index has already."""
        if key not in self._snapshots:
            query = "SELECT summary, visible FROM snapshots WHERE key = ?"
            if not (rows := self.db.rows(query, key)):
                return None
            self._snapshots[key] = Snapshot(self.db, key, *rows[0])
        return self._snapshots[key]

    def _snapshot(
        self, key: str, commit: str | None, overlay: Overlay, agents: list[Agent]
    ) -> Snapshot:
        if self.stored_snapshot(key) is None:
            from gitlearn.stores.index.indexer import build

            build(self.git, self.db, key, commit, overlay, agents)
            self.stored_snapshot(key)
        return self._snapshots[key]

    def vectors(self, semantic: bool | None, *, wait: bool = True) -> Vectors | None:
        """On by default once the model is on disk. Only `semantic=True` with `wait` gets it."""
        if semantic is False:
            return None
        model = self.embedding_model or embeddings.DEFAULT_MODEL
        if not (semantic or embeddings.locate(model)):
            return None
        from gitlearn.stores.index.vectors import open_vectors  # Most prompts do without.

        return open_vectors(self.db, self.note, model, semantic, wait)

    def trusted(self, agent: Agent | None = None) -> Snapshot:
        return self.snapshot(self.trust.commit, agent=agent)

    def is_quick_to_index(self) -> bool:
        """Whether the trusted rules are indexed, or could be within a hook's time limit."""
        if self.db.value("SELECT 1 FROM snapshots LIMIT 1"):
            return True
        return len(objects.list_tree(self.git, self.trust.commit, [SHARED])) <= QUICK_FILES

    def working(self, agent: Agent | None = None, *, only_new: set[str] | None = None) -> Snapshot:
        """The working tree. With `only_new`, other untracked files are left out."""
        from gitlearn.stores.index.indexer import LINK

        overlay: dict[str, bytes | str | None] = {}
        for path, state in self._dirty().items():
            if state != "??" or only_new is None or path in only_new:
                is_link = os.path.islink(os.path.join(self.git.root, path))
                overlay[path] = LINK if is_link else worktree.read(self.git, path)
        return self.snapshot(self.head, overlay, agent)

    def staged(self) -> Snapshot:
        from gitlearn.stores.index.indexer import LINK

        paths = list(self._dirty(staged=True))
        blobs = worktree.list_index(self.git, paths)[0] if paths else {}
        files = objects.read_files(self.git, blobs, paths)
        return self.snapshot(
            self.head, {p: files.get(p, LINK if p in blobs else None) for p in paths}
        )

    def _dirty(self, staged: bool = False) -> dict[str, str]:
        specs = ["--", ".gitlearn", *(f":(icase)*{suffix}" for suffix in AGENT_SUFFIXES)]
        return {
            path: state
            for path, state in worktree.status(self.git, specs, staged=staged).items()
            if may_matter(path)
        }

    def agent(self, spec: str | None) -> Agent | None:
        """The agent that `--agent` names: by its file, or by its name."""
        if spec is None:
            return None
        path = self._agent_file(spec)
        if path is None:
            name = agent_name(spec) if spec.endswith(SUFFIX) else spec
            if meant := self.trusted().layout.near_miss(name):
                self.note(f"No agent is called {name} yet. Did you mean {meant}?")
            return Agent(name)
        data = self.settings_file(path)
        if data is None:
            where = "here" if self.trust.local else f"on {self.trust.name}, where settings are read"
            raise GitlearnError("agent", f"There is no agent file {path} {where}: check the path.")

        def parse() -> Agent:
            from gitlearn.core.agent_file import parse_agent

            return parse_agent(path, data)

        agent = load_agent(self.db.memo(f"agent:{path}", data.hex(), parse))
        for warning in check(path, agent.problems):
            self.note(warning)
        if not agent.learns:
            self.note(
                f"{path} has no `learning` setting, so it gets only the repository's rules and "
                "captures nothing by itself: add `learning: true` to its front matter."
            )
        return agent

    def _agent_file(self, spec: str) -> str | None:
        if spec.endswith(SUFFIX):
            return None
        if spec.endswith(AGENT_SUFFIXES):
            path = worktree.relative(self.git, spec)
            # Hooks and stored proposals name agent files from the root, wherever they are run.
            here = os.path.exists(os.path.join(self.git.root, path))
            return path if here or ".." in spec or os.path.isabs(spec) else spec
        if not spec or spec.startswith(".") or any(c in '/\\:*?"<>|' or c < " " for c in spec):
            raise UsageError(f"'{spec}' is neither an agent's name nor a .agentuse or .md file.")
        file = self.trusted().layout.named(spec).file
        if file is None and self.trust.local:
            new = worktree.relative(self.git, spec + ".agentuse")
            return new if os.path.exists(os.path.join(self.git.root, new)) else None
        return file

    @contextmanager
    def writing(self, *, wait: bool = True) -> Iterator[None]:
        """Keep other gitlearn processes from changing proposals or the ledger meanwhile."""
        if self._locked:
            yield
            return
        with exclusive(WRITE_LOCK.path(self.folder), wait=wait):
            self._locked = True
            try:
                self._clear_stale_locks()
                self.refresh()
                yield
            finally:
                self._locked = False
                self.refresh()

    def _clear_stale_locks(self) -> None:
        """These refs move only under gitlearn's lock, so a crash left any git lock on them."""
        if os.path.exists(os.path.join(self.git.git_dir, "index.lock")):
            from gitlearn.adapters.git.checkout import clear_stale_lock

            clear_stale_lock(self.git)
        for folder, _, names in os.walk(os.path.join(self.git.common_dir, "refs", "gitlearn")):
            for name in names:
                if name.endswith(".lock"):
                    with suppress(OSError):
                        os.remove(os.path.join(folder, name))
