"""Asking a model when a rule applies, and keeping only the triggers that fit this repository."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

from gitlearn.adapters import programs, scripts
from gitlearn.adapters.git import refs, worktree
from gitlearn.adapters.models import schema
from gitlearn.core import scopes
from gitlearn.core.errors import GitlearnError
from gitlearn.core.transcript import Turn
from gitlearn.core.triggers import commands, conditions, patterns, steps
from gitlearn.stores.workspace import Workspace

MAX_PATTERNS = 16
MAX_CHARACTERS = 120
MAX_SESSION_COMMANDS = 300
GUIDE = """Triggers say when an agent must be reminded of a rule. Think of every kind of work in
which it could break the rule, and prefer firing too often to missing.
"paths": gitignore patterns of the files it concerns, fitting `repository`. Alone, they fire when
such a file is read or edited.
"adds": short literal pieces of one line (`*` is a wildcard; names match whole). With these, "paths"
only narrows where they count. List what marks the kind of work, done right or wrong, and not just
the mistake: a rule on error messages wants `raise` or `throw`.
Only a few dozen rules fit in a session. So give "paths" alone to a rule that most changes to those
files need, such as how tests are written or a ban that any line could break, and give "adds" to one
that matters only for one kind of work in them.
"commands": program and subcommands, with a flag if it matters, that are run when it is at stake.
Add the other commands that do the same, such as an alias or one of `scripts`.
"unless": text that excuses such a command or line.
"tools": MCP tools at whose call it is at stake, as SERVER/TOOL (`*` is a wildcard). Only one that
the rule names or that is among `mcp_tools`.
"branches": only if the rule holds on some branches and not on the rest. It is off on all others.
A step is different: it holds an agent back, so a wrong one does harm. Give "needs" to a rule which
says that a certain command must be run after changing files or before some act (format, lint,
build, test, regenerate), and to no other: not to one on how code or tests are written, on which
command to use for a job, or on a step that is no command or that changed files alone do not call
for.
"needs": that command, as the rule spells it or from `scripts` or the session, without a pipe, a
`cd` or operands that vary. Any one of the list is enough, so add each of `scripts` that does all of
it, and never a command that does only a part. If the rule names several steps, take the one that
checks the most.
With "needs", "paths" are the files whose change calls for the step, and "before" the commands that
must wait for it, such as `git commit`. Leave "before" empty if the step is also due when the work
is simply finished.
Leave empty the lists that do not apply, and all of them for a rule that holds in every task."""

_LISTS = ("paths", "adds", "commands", "unless", "tools", "branches", "needs", "before")
# The part of a reply's schema that `Repository.triggers` reads.
FIELDS = {**dict.fromkeys(_LISTS, schema.list_of(schema.TEXT)), "mistake": schema.FLAG}


class Triggers(NamedTuple):
    # Attributes of a rule or a draft. A model never sets `enforce`.
    values: dict[str, Any]
    # Whether they match nothing but breaking the rule.
    is_mistake: bool


class Repository:
    """What a repository, and perhaps a session in it, really has for triggers to name."""

    def __init__(
        self,
        files: list[str],
        known: Sequence[scripts.Script] = (),
        branches: Sequence[str] = (),
        turns: Sequence[Turn] = (),
    ) -> None:
        """The default branch comes first among `branches`."""
        self._files, self._scripts, self._branches = files, known, branches
        passed = [turn.command for turn in turns if turn.command and not turn.failed]
        self._ran = list(dict.fromkeys(passed))[-MAX_SESSION_COMMANDS:]
        self._tools = sorted({turn.tool for turn in turns if turn.tool and not turn.command})

    @classmethod
    def of(cls, ws: Workspace, turns: Sequence[Turn] = ()) -> Repository:
        def read(path: str) -> str:
            try:
                data = worktree.read(ws.git, path) or b""
            except (GitlearnError, OSError):
                return ""
            return data.decode("utf-8-sig", "replace").replace("\r\n", "\n")

        files = worktree.list_files(ws.git)
        listed = refs.list_refs(ws.git, "refs/heads/", "refs/remotes/")
        branches = [re.sub(r"^refs/(heads|remotes/[^/]+)/", "", name) for name in listed]
        default = ws.default_branch or next((b for b in ("main", "master") if b in branches), "")
        return cls(files, scripts.find(files, read), [default, *branches], turns)

    def described(self, words: str, room: int) -> dict[str, Any]:
        """The fields of a request that `GUIDE` speaks of, in about twice `room` characters."""
        return {
            "repository": _layout(self._files, room),
            "scripts": self._nearest_scripts(words, room),
            "default_branch": self._branches[0] if self._branches else None,
            "mcp_tools": [name for name in self._tools if re.search("[_:-]", name)][:20],
        }

    def _nearest_scripts(self, words: str, room: int) -> list[str]:
        """As many as fit, beginning with those whose names are among the words."""
        said = set(re.findall(r"\w+", words.lower()))

        def is_unmentioned(script: scripts.Script) -> bool:
            return said.isdisjoint(re.findall(r"\w+", script.command.lower().split()[-1]))

        shown = []
        for script in sorted(self._scripts, key=is_unmentioned):
            line = f"{script.command} # {script.does}" if script.does else script.command
            if len(line) + 4 > room:
                line = script.command
            room -= len(line) + 4
            if room < 0:
                break
            shown.append(line)
        return shown

    def triggers(self, reply: dict[str, Any], words: str, within: Sequence[str] = ()) -> Triggers:
        """Those of one rule in a reply. `words` is what a person wrote, and no model.

        The reply may narrow the scope `within`, which a person gave, but not widen it.
        """
        if isinstance(reply.get("triggers"), dict):
            reply = reply | reply["triggers"]
        branches, needs = _listed(reply, "branches", "branch"), _listed(reply, "needs")
        values = {
            "paths": self._paths_in(reply, list(within)),
            "branches": [name for name in branches if self._has_branch(name, words)],
            "needs": [need for need in needs if self._has_command(need, words)],
            "tools": [t for t in _listed(reply, "tools", "tool") if self._has_tool(t, words)],
        }
        asked = {"needs": needs, "branches": branches, "paths": _listed(reply, "paths")}
        if any(asked[name] and not values[name] for name in ("branches", "paths")):
            # Without its condition, the step would be asked for on every branch, or for every file.
            values["needs"] = []
        if values["needs"]:
            values |= {"commands": _waiting_for(values["needs"], reply), "adds": [], "unless": []}
        else:
            values |= _acts_in(reply)
        # With a step, a branch or a scope dropped, what is left also matches work that is right.
        is_whole = all(values[name] for name in asked if asked[name])
        return Triggers(values, is_whole and reply.get("mistake") is True)

    @cached_property
    def _paths(self) -> scopes.Paths:
        return scopes.Paths(self._files)

    def _paths_in(self, reply: dict[str, Any], within: list[str]) -> list[str]:
        paths = [p for p in _listed(reply, "paths") if p[0] != "!" and self._paths.any_within([p])]
        if not within:
            return paths
        is_inside = all(scopes.matches(within, [file]) for file in self._paths.within(paths))
        return paths if paths and is_inside else within

    def _has_branch(self, pattern: str, words: str) -> bool:
        if conditions.why_no_branch(pattern) or not pattern.strip("*"):
            return False
        exists = any(conditions.on_branch([pattern], name) for name in self._branches)
        return exists or pattern.strip("*/-") in words

    def _has_tool(self, pattern: str, words: str) -> bool:
        if conditions.why_no_tool(pattern):
            return False
        # Each host joins a server and its tool in another way, so only their words are looked for.
        names = re.findall(r"[^\W_]+", pattern.lower())
        tool_names = re.findall(r"[^\W_]+", pattern.lower().rpartition("/")[2])
        for tool in self._tools:
            if names and all(name in tool.lower() for name in names):
                return True
        spelled = pattern.rpartition("/")[2].strip("*") if tool_names else pattern.strip("*/")
        return bool(spelled) and spelled.lower() in words.lower()

    def _has_command(self, need: str, words: str) -> bool:
        if commands.why_never(need) or "*" in need:
            return False
        program, *rest = need.split()
        is_task = program in scripts.TASK_RUNNERS
        if is_task and rest in ([], ["run"]):
            return False  # Any of its tasks would count.
        for script in self._scripts:
            if _runs(need, script.command) or _runs(script.command, need):
                return True
        if any(_runs(need, line) for line in self._ran):
            return True
        if is_task:
            return False
        if any(_runs(need, script.does) for script in self._scripts):
            return True
        is_here = program.removeprefix("./") in self._files or programs.find(program)
        return bool(is_here) and need in words


def _runs(command: str, line: str) -> bool:
    return not commands.why_never(command) and bool(steps.runs([command], line))


def _waiting_for(needs: list[str], reply: dict[str, Any]) -> list[str]:
    """The commands that wait for a step. The step itself would wait for ever."""
    before = []
    for command in _listed(reply, "before"):
        is_the_step_itself = any(_runs(command, need) for need in needs)
        if not (is_the_step_itself or commands.why_never(command)):
            before.append(command)
    return before


def _acts_in(reply: dict[str, Any]) -> dict[str, list[str]]:
    runs = [c for c in _listed(reply, "commands", "command", "before") if not commands.why_never(c)]
    adds = [text for text in _listed(reply, "adds") if re.search(r"[^*\s].*[^*\s]", text)]
    unless = []
    for excuse in _listed(reply, "unless"):
        if (runs or adds) and not any(patterns.occurs([excuse], text) for text in runs + adds):
            unless.append(excuse)
    return {"commands": runs, "adds": adds, "unless": unless}


def _listed(reply: dict[str, Any], *keys: str) -> list[str]:
    """The usable texts under the first of the keys that has any."""
    value: Any = next((reply[key] for key in keys if reply.get(key)), [])
    texts = []
    items = value if isinstance(value, list) else [value]
    for item in items:
        text = item.strip() if isinstance(item, str) else ""
        if text and len(text) <= MAX_CHARACTERS and text.isprintable():
            texts.append(text)
    return list(dict.fromkeys(texts))[:MAX_PATTERNS]


def _layout(files: list[str], room: int) -> str:
    """The repository's folders and kinds of file, the largest and nearest the root first."""
    sizes = Counter(_kind_of(path) for path in files if not path.startswith(".gitlearn/"))
    shown = []
    for entry in sorted(sizes, key=lambda entry: -sizes[entry] / 4 ** entry.count("/")):
        room -= len(entry) + 1
        if room < 0:
            break
        shown.append(entry)
    return " ".join(sorted(shown))


def _kind_of(path: str) -> str:
    """`src/app/main.py` is `src/app/*.py`. A file at the root keeps its name."""
    *folders, name = path.split("/")
    if not folders:
        return name
    if len(folders) > 4:
        folders = [*folders[:4], "**"]
    kind = "*." + name.rpartition(".")[2] if "." in name[1:] else name
    return "/".join([*folders, kind])
