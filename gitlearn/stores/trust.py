"""Which commit's rules and settings are in force."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from typing import NamedTuple

from gitlearn.adapters.git import objects, refs, worktree
from gitlearn.adapters.git.runner import Git
from gitlearn.core.config import CONFIG_PATH, Config, parse_config
from gitlearn.core.errors import GitlearnError
from gitlearn.core.problem import Problem
from gitlearn.stores.index.database import Database

MAX_SALVAGED_SETTINGS = 200


class Settings(NamedTuple):
    config: Config
    problems: list[Problem]
    where: str


class Trust(NamedTuple):
    workflow: str
    name: str
    commit: str | None
    # Whether config and agent files are read from the working tree, and not from `commit`.
    local: bool
    settings: Settings
    advice: str | None = None
    # For an agent, where nothing here can show that the team has accepted these rules.
    caveat: str = ""


def find_remote(git: Git) -> str | None:
    names = [key[7:-4] for key in git.config if key.startswith("remote.") and key.endswith(".url")]
    return git.setting("remote") or ("origin" if "origin" in names else next(iter(names), None))


def default_branch(remote: str | None, known: dict[str, refs.Ref]) -> str | None:
    """The remote's default branch, by its short name, if it has been fetched."""
    prefix = f"refs/remotes/{remote}/"
    head = known.get(prefix + "HEAD")
    candidates = [head.target if head else "", prefix + "main", prefix + "master"]
    found = next((name for name in candidates if name.startswith(prefix) and name in known), None)
    return found and found.removeprefix(prefix)


def _settings(
    db: Database, slot: str, key: str, read: Callable[[], bytes | None], where: str
) -> Settings:
    """Memoised, so that a warm `context` never imports a YAML parser."""

    def compute() -> tuple[Config, list[Problem]]:
        data = read()
        config, problems = parse_config(data)
        if data and any(problem.severity == "error" for problem in problems):
            config = _readable_part(data)
        return config, problems

    values, problems = db.memo(f"config:{slot}", key, compute)
    return Settings(Config(*values), [Problem(*problem) for problem in problems], where)


def _readable_part(data: bytes) -> Config:
    """One wrong line must not undo the others, so each setting is read by itself."""
    values = {}
    for setting in re.split(rb"(?m)^(?=[^\s-])", data)[:MAX_SALVAGED_SETTINGS]:
        for name, value in parse_config(setting)[0]._asdict().items():
            if value != Config._field_defaults[name]:
                values[name] = value
    # Not even a mistake in this very line turns review off.
    if re.search(rb"(?mi)^[^#\n]*workflow[^#\n]*pull.?request", data):
        values["workflow"] = "pull-request"
    return Config(**values)


def committed_settings(git: Git, db: Database, commit: str, name: str) -> Settings:
    where = f"{name}:{CONFIG_PATH}"
    return _settings(db, name, commit, lambda: objects.read_file(git, commit, CONFIG_PATH), where)


def working_file(git: Git, path: str) -> bytes | None:
    """A file as it is on disk or, if a sparse checkout leaves it out, as it is staged."""
    data = worktree.read(git, path)
    if data is None and git.flag("core.sparsecheckout"):
        blobs, tags = worktree.list_index(git, [path])
        return objects.read_files(git, blobs, [path])[path] if tags.get(path) == "S" else None
    return data


def working_settings(git: Git, db: Database) -> Settings:
    data = working_file(git, CONFIG_PATH)
    if data is not None:
        return _settings(db, "", data.hex(), lambda: data, CONFIG_PATH)
    problems = []
    if os.path.exists(os.path.join(git.root, ".gitlearn", "config.yml")):
        problems = [Problem(1, "config.yml is not read: rename it to config.yaml")]
    return Settings(Config(), problems, CONFIG_PATH)


def resolve(
    git: Git, db: Database, known: dict[str, refs.Ref], head: Callable[[], str | None]
) -> Trust:
    remote = find_remote(git)
    if override := git.setting("trust"):
        return _overridden(git, db, override, remote)
    branch = default_branch(remote, known)
    if branch:
        name = f"{remote}/{branch}"
        commit = known[f"refs/remotes/{name}"].commit
        settings = committed_settings(git, db, commit, name)
        if settings.config.workflow == "pull-request":
            advice = _if_gone(git, str(remote), branch)
            return Trust("pull-request", name, commit, False, settings, advice)
    settings = working_settings(git, db)
    advice = _until_pushed(remote, branch) if settings.config.workflow == "pull-request" else None
    if lacks_default_branch(git, known):
        caveat = (
            f"These rules are this checkout's, and may be unreviewed: {remote}'s default branch is "
            f"not here. `gitlearn sync` fetches it."
        )
        return Trust("local", "HEAD", head(), True, settings, caveat, caveat)
    return Trust("local", "HEAD", head(), True, settings, advice)


def _if_gone(git: Git, remote: str, branch: str) -> str | None:
    if not refs.was_missing_at_last_fetch(git, remote, branch):
        return None
    return (
        f"{remote} no longer has the branch {branch}, so the rules here may be out of date: "
        "run `gitlearn sync` to follow its new default branch."
    )


def lacks_default_branch(git: Git, known: dict[str, refs.Ref]) -> bool:
    """Whether it was cloned without it, as sandboxes and CI clone: one branch, or one commit."""
    remote = find_remote(git)
    if remote is None or default_branch(remote, known):
        return False
    is_one_branch = "*" not in git.config.get(f"remote.{remote}.fetch", "*")
    return is_one_branch or refs.is_shallow(git) or refs.current_branch(git) is None


def _overridden(git: Git, db: Database, name: str, remote: str | None) -> Trust:
    commit = refs.resolve_name(git, name)
    if commit is None:
        raise GitlearnError(
            "missing-ref",
            f"gitlearn.trust names {name}, which is not here: "
            f"run `git fetch {remote or 'REMOTE'}`, or `git config --unset gitlearn.trust`.",
        )
    settings = committed_settings(git, db, commit, name)
    return Trust(settings.config.workflow, name, commit, False, settings)


def _until_pushed(remote: str | None, branch: str | None) -> str:
    """What to say when only this working tree asks for the pull-request workflow."""
    if remote and not branch:
        raise GitlearnError(
            "missing-ref",
            f"Rules come from the default branch of {remote}, which is not here: run "
            f"`gitlearn sync` to fetch it (push it first if {remote} is empty).",
        )
    step = f"push {CONFIG_PATH} to {remote}/{branch}" if remote else "add a remote and push"
    return f"The local workflow applies until you {step}."
