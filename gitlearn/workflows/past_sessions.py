"""Finding the sessions that agents have had in this repository."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from glob import escape, glob
from pathlib import Path

from gitlearn.adapters.hosts import HOSTS
from gitlearn.adapters.transcripts import read_transcript
from gitlearn.core.errors import GitlearnError
from gitlearn.core.transcript import Transcript
from gitlearn.stores.workspace import Workspace

_IN_THE_REPOSITORY = (".specstory/history/*.md", ".aider.chat.history.md")


def past_sessions(ws: Workspace) -> list[str]:
    """The transcripts of the sessions that began in this working tree, the oldest first."""
    inside = os.path.normcase(ws.git.root + os.sep)
    paths = []
    for host in HOSTS.values():
        try:
            for path, folder in host.past_sessions(ws.git.root):
                if os.path.normcase(os.path.realpath(folder) + os.sep).startswith(inside):
                    paths.append(path)
        except (GitlearnError, OSError, ValueError) as error:
            ws.note(f"The sessions of {host.title} were left out. {error}")
    for name in _IN_THE_REPOSITORY:
        paths += glob(f"{escape(ws.git.root)}/{name}")
    return sorted(paths, key=lambda path: os.path.getmtime(path) if os.path.exists(path) else 0)


def read_each(ws: Workspace, paths: Iterable[str]) -> Iterator[Transcript]:
    """Those in which a person spoke. One that cannot be read is noted, and hides no other."""
    for path in paths:
        try:
            run = read_transcript(Path(path))
        except GitlearnError as error:
            ws.note(error.message)
            continue
        if run.has_people:
            yield run
