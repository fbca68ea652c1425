"""Which files are collections, and which agents see them.

A *location* is a collection's path: a file, or a folder with a trailing slash.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from gitlearn.core.constants import COLLECTION, PERSONAL
from gitlearn.core.errors import GitlearnError
from gitlearn.core.problem import Problem
from gitlearn.core.text import slug

if TYPE_CHECKING:
    from gitlearn.core.model import Learning

SHARED = COLLECTION
AGENTS = ".gitlearn/agents/"
SUFFIX = ".learnings.md"
AGENT_SUFFIXES = (".agentuse", ".md")


class Agent(NamedTuple):
    name: str
    file: str | None = None
    capture: bool = True
    apply: bool = True
    # False for an agent file with no `learning` key.
    learns: bool = True
    criteria: str | None = None
    model: str | None = None
    collection: str | None = None
    problems: Iterable[Problem] = ()
    # AgentUse's `learning.max` and `learning.model`.
    max_applied: int | None = None
    learning_model: str | None = None


def safe_path(path: str) -> str:
    """Normalise a repository-relative path, refusing one that leaves the working tree."""
    clean = posixpath.normpath(path)
    parts = clean.lower().replace("\\", "/").split("/")
    if parts[0] in ("", ".") or ".." in parts or ".git" in parts or re.match(r"\w:|~/", clean):
        raise GitlearnError("path", f"{path} is outside the repository: use a path inside it.")
    return clean


def agent_name(path: str) -> str:
    name = posixpath.basename(path).removesuffix(SUFFIX)
    return name.removesuffix(".md").removesuffix(".agentuse")


def file_for(location: str, title: str, id: str) -> str:
    """Where a new entry goes."""
    if not location.endswith("/"):
        return location
    return f"{location}{slug(title) or 'learning'}-{slug(id) or id.encode().hex()[:16]}.md"


def is_folder_file(learning: Learning) -> bool:
    path = learning.file
    in_folder = (
        SHARED in path or path.startswith(AGENTS) or path.endswith(f"-{slug(learning.id)}.md")
    )
    return in_folder and not path.endswith(SUFFIX)


def conventional_location(path: str) -> str | None:
    if path.startswith(SHARED):
        return SHARED
    if path.startswith(PERSONAL):
        return PERSONAL
    if f"/{SHARED}" in path:
        return path.partition(f"/{SHARED}")[0] + f"/{SHARED}"
    if path.startswith(AGENTS) and path.count("/") > 2:
        return AGENTS + path.split("/")[2] + "/"
    return path if path.endswith(SUFFIX) else None


def is_for_all(location: str) -> bool:
    """Whether every agent sees a collection: the repository's, a folder's or the person's."""
    return location in (SHARED, PERSONAL) or location.endswith(f"/{SHARED}")


def may_matter(path: str) -> bool:
    """Whether a file could be an agent file or part of a collection."""
    if path.startswith(".gitlearn/") or f"/{SHARED}" in f"{path}/":
        return "/." not in path.rpartition(".gitlearn")[2]
    return path.lower().endswith(AGENT_SUFFIXES)


class Layout:
    def __init__(self, agents: Iterable[Agent], existing: Iterable[str]) -> None:
        self.agents = {agent.file: agent for agent in agents}
        self.existing = sorted(existing)
        self._custom = {agent.collection for agent in self.agents.values() if agent.collection}

    def location_of(self, path: str) -> str | None:
        # A submodule or a link may stand where a collection's folder should be.
        if f"/{path}/".endswith(f"/{SHARED}"):
            return f"{path}/"
        for custom in self._custom:
            if path == custom or (custom.endswith("/") and path.startswith(custom)):
                return SHARED if path.startswith(SHARED) else custom
        return conventional_location(path)

    def named(self, name: str) -> Agent:
        matches = [agent for agent in self.agents.values() if agent.name == name]
        if len(matches) > 1:
            files = " and ".join(str(agent.file) for agent in matches)
            raise GitlearnError("agent", f"{files} are both agent {name}: give --agent the path.")
        return matches[0] if matches else Agent(name)

    def near_miss(self, name: str) -> str | None:
        """The known agent for which an unknown name may be a typo."""
        names = {agent_name(known) for known in self.audiences}
        if not names or name in names:
            return None
        from difflib import get_close_matches

        return next(iter(get_close_matches(name, sorted(names), n=1, cutoff=0.8)), None)

    def own_locations(self, agent: Agent) -> list[str]:
        """An agent's own collections. New entries go to the first."""
        folder = f"{AGENTS}{agent.name}/"
        files = [p for p in self.existing if p.endswith(SUFFIX) and agent_name(p) == agent.name]
        if agent.file is None:
            return [*files, folder]
        # A file that was left behind when the agent file moved is still the agent's.
        own = self._beside(agent)
        return [*own, folder, *(p for p in files if p not in own and p not in self._claimed)]

    @cached_property
    def _claimed(self) -> set[str]:
        claimed: set[str] = set()
        for agent in self.agents.values():
            claimed.update(self._beside(agent))
        return claimed

    def _beside(self, agent: Agent) -> list[str]:
        """The collections that an agent file names, or has next to it."""
        file = agent.file or ""
        legacy = [file + SUFFIX] if file + SUFFIX in self.existing else []
        sibling = posixpath.join(posixpath.dirname(file), agent.name + SUFFIX)
        return [*filter(None, [agent.collection]), *legacy, sibling]

    def seen_by(self, agent: Agent | None) -> list[str]:
        common = dict.fromkeys([SHARED, *filter(is_for_all, self.existing)])
        return [*common, *(self.own_locations(agent) if agent and agent.learns else [])]

    @property
    def folders(self) -> list[str]:
        """Those that have a collection of their own, the deepest first."""
        found = [
            place.removesuffix(SHARED) for place in self.existing if place.endswith(f"/{SHARED}")
        ]
        return sorted(found, key=len, reverse=True)

    @cached_property
    def audiences(self) -> dict[str, list[str]]:
        """Each known agent's own locations, by its file or else its name."""
        found = {str(file): self.own_locations(agent) for file, agent in self.agents.items()}
        claimed = set(chain.from_iterable(found.values()))
        for location in self.existing:
            if not is_for_all(location) and location not in claimed:
                name = agent_name(location.rstrip("/"))
                found[name] = self.own_locations(Agent(name))
        return found

    def seen_together(self, path: str, other: str) -> bool:
        """Whether some agent sees both files."""
        if path.startswith(SHARED) and other.startswith(SHARED):
            return True
        pair = {self.location_of(path), self.location_of(other)}
        common = sorted(place.removesuffix(SHARED) for place in pair if place and is_for_all(place))
        if len(common) == 2 and PERSONAL not in pair:
            return common[1].startswith(common[0])
        if len(pair) == 1 or common:
            return True
        return any(pair <= set(locations) for locations in self.audiences.values())
