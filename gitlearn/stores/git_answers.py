"""What git said at a session's start, kept so that its prompts and `context` need not ask.

Asking takes four processes, a fifth of a prompt's hook. The answers hold while no ref and no
setting has changed.
"""

from __future__ import annotations

import json
import os

from gitlearn.adapters.files import stamps
from gitlearn.adapters.git.refs import Ref
from gitlearn.core.config import CONFIG_PATH, Config
from gitlearn.core.events import digest
from gitlearn.core.problem import Problem
from gitlearn.stores.trust import Settings, Trust
from gitlearn.stores.workspace import Workspace


def restore(ws: Workspace) -> bool:
    """Give the workspace the answers, if they still hold."""
    key, stored = ws.db.recall(_slot(ws))
    if not stored or key != _key(stored["sources"]):
        return False
    workflow, name, commit, is_local, (config, problems, where), advice, caveat = stored["trust"]
    settings = Settings(Config(*config), [Problem(*problem) for problem in problems], where)
    ws.trust = Trust(workflow, name, commit, is_local, settings, advice, caveat)
    ws.refs = {ref: Ref(*fields) for ref, fields in stored["refs"].items()}
    ws.remote = stored["remote"]
    ws.embedding_model = stored["embedding_model"]
    if advice:
        ws.note(advice)
    return True


def stamp(ws: Workspace) -> tuple[list[str], str]:
    """The files that the answers depend on, and their state. Take it before asking git."""
    sources = _sources(ws)
    return sources, _key(sources)


def keep(ws: Workspace, before: tuple[list[str], str]) -> None:
    sources, key = before
    answers = {
        "sources": sources,
        "trust": ws.trust,
        "refs": ws.refs,
        "remote": ws.remote,
        "embedding_model": ws.embedding_model,
    }
    ws.db.remember(_slot(ws), key, answers)


def restore_or_keep(ws: Workspace) -> None:
    if not restore(ws):
        keep(ws, stamp(ws))


def _slot(ws: Workspace) -> str:
    return f"git:{ws.git.root}"


def _key(sources: list[str]) -> str:
    settings = ("GIT_CONFIG", "GITLEARN_EMBEDDING_MODEL")
    variables = [f"{name}={os.environ[name]}" for name in os.environ if name.startswith(settings)]
    return digest(*variables, json.dumps(stamps(sources)))


def _sources(ws: Workspace) -> list[str]:
    """Git replaces a ref's file whenever it moves the ref, and that changes the folder's stamp."""
    repo = ws.paths
    paths = repo.files_behind(["shallow", "refs/gitlearn/ledger"])
    paths += [folder for folder, _, _ in os.walk(os.path.join(repo.common_dir, "refs"))]
    paths.append(os.path.join(repo.git_dir, "FETCH_HEAD"))
    paths += ws.git.config_files()
    config = os.path.join(repo.root, CONFIG_PATH)
    return [*paths, config, os.path.dirname(config)]
