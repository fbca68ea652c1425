"""What a prompt says: whether it is a task at all, and which files it names."""

from __future__ import annotations

import os
import re

from gitlearn.adapters.git.repo_paths import RepoPaths
from gitlearn.stores.index import search
from gitlearn.stores.index.database import Database
from gitlearn.stores.index.terms import STOP_WORDS, WEAK_WORDS, searchable

MAX_NAMED_PATHS = 20
_MAX_CHARACTERS = 5000
# The words with which people agree, or tell an agent to go on.
_ASSENT = (
    "agreed ahead alright approved awesome carry continue cool correct exactly fine finish good "
    "great keep left lgtm next nice perfect proceed resume retry right sounds yep yup"
)


def is_task(db: Database, prompt: str) -> bool:
    """Whether a prompt names some work, as "ok, continue" does not."""
    found = set(re.findall(r"\w+", searchable(prompt[:_MAX_CHARACTERS]).lower()))
    content = {word for word in found - STOP_WORDS - set(_ASSENT.split()) if not word.isdigit()}
    if len(content) != 1:
        return bool(content)
    # One word may be a task, as in "fix it" or "migrations", or assent in another language.
    [word] = content
    return (len(found) > 1 and word in WEAK_WORDS.split()) or search.is_in_some_rule(db, word)


def named_paths(repo: RepoPaths, directory: str, prompt: str) -> list[str]:
    """The files and folders that a prompt mentions, whether or not they exist yet."""
    names = []
    for word in re.findall(r"[\w./\\-]+", prompt[:_MAX_CHARACTERS]):
        word = word.rstrip(".")
        if "//" not in word and re.search(r"\w/|\w\w\.[a-z]\w*$", word):
            names.append(word)
    paths = []
    for name in names[:MAX_NAMED_PATHS]:
        for base in dict.fromkeys([directory, repo.root]):
            path = repo.relative(base, name)
            if path and os.path.isdir(os.path.join(repo.root, path)):
                paths.append(f"{path}/")
            elif path:
                paths.append(path)
    return paths


def working_folder(repo: RepoPaths, directory: str) -> list[str]:
    """The folder in which the agent was started, unless that is the root."""
    folder = repo.relative(directory, ".")
    return [f"{folder}/"] if folder else []
