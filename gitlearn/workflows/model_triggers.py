"""Asking a model when a rule applies, and keeping only the triggers that fit this repository."""

from __future__ import annotations

import re
from collections import Counter
from typing import Any

from gitlearn.core import scopes
from gitlearn.core.triggers import commands, patterns

MAX_PATTERNS = 16
MAX_CHARACTERS = 120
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
"unless": text that excuses such a command or line.
Leave out the lists that do not apply, and all of them for a rule that holds in every task."""


def layout(files: list[str], room: int) -> str:
    """The repository's folders and kinds of file, the largest and nearest the root first."""
    sizes: Counter[str] = Counter()
    for path in (path for path in files if not path.startswith(".gitlearn/")):
        *folders, name = path.split("/")
        kind = "*." + name.rpartition(".")[2] if "." in name[1:] else name
        sizes[
            "/".join([*folders[:4], *["**"] * (len(folders) > 4), kind]) if folders else name
        ] += 1
    shown = []
    for entry in sorted(sizes, key=lambda entry: -sizes[entry] / 4 ** entry.count("/")):
        room -= len(entry) + 1
        if room < 0:
            break
        shown.append(entry)
    return " ".join(sorted(shown))


def _listed(reply: dict[str, Any], *keys: str) -> list[str]:
    value: Any = next((reply[key] for key in keys if reply.get(key)), [])
    texts = [
        text.strip()
        for text in (value if isinstance(value, list) else [value])
        if isinstance(text, str)
    ]
    sound = (t for t in texts if t and len(t) <= MAX_CHARACTERS and t.isprintable())
    return list(dict.fromkeys(sound))[:MAX_PATTERNS]


def read(
    reply: dict[str, Any], files: scopes.Paths, within: list[str] | None = None
) -> dict[str, Any]:
    """The triggers of one rule in a reply, as attributes. A model never sets `enforce`.

    It may narrow the scope `within`, which a person gave, but not widen it.
    """
    nested = reply.get("triggers")
    reply = reply | nested if isinstance(nested, dict) else reply
    paths = [p for p in _listed(reply, "paths") if p[0] != "!" and files.any_within([p])]
    if within and not (paths and all(scopes.matches(within, [f]) for f in files.within(paths))):
        paths = within
    runs = [c for c in _listed(reply, "commands", "command") if not commands.why_never(c)]
    adds = [text for text in _listed(reply, "adds") if re.search(r"[^*\s].*[^*\s]", text)]
    unless = [
        u for u in _listed(reply, "unless") if not any(patterns.occurs([u], t) for t in runs + adds)
    ]
    return {
        "paths": paths,
        "commands": runs,
        "adds": adds,
        "unless": unless if runs or adds else [],
    }
