"""Reading a source's rules, and proposing one to it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import fields, replace
from typing import NamedTuple

from gitlearn.adapters.forges.detect import detect
from gitlearn.adapters.forges.lookup import address_of
from gitlearn.adapters.git import elsewhere, objects
from gitlearn.adapters.git.runner import Git, GitError
from gitlearn.core import sources
from gitlearn.core.decoding import MAX_FILE_BYTES
from gitlearn.core.errors import GitlearnError, UsageError
from gitlearn.core.events import digest
from gitlearn.core.fileformat.grammar import parse_bytes
from gitlearn.core.layout import SHARED, file_for
from gitlearn.core.model import COPIES, Change, Learning
from gitlearn.core.sources import Source
from gitlearn.stores.learnings import pins, proposals, queue
from gitlearn.stores.workspace import Workspace, within
from gitlearn.workflows import browse
from gitlearn.workflows.remote import pull_request, sync


class Fetched(NamedTuple):
    commit: str
    # As copies, each with its file here and its fingerprint.
    rules: list[Learning]


def require(ws: Workspace, name: str) -> Source:
    known = pins.in_force(ws) | pins.proposed(ws, queue.waiting(ws))
    if source := known.get(name):
        return source
    raise GitlearnError("unknown-id", f"No source is called '{name}'", "see `gitlearn shared list`")


def _fetch_tip(git: Git, name: str, source: Source) -> str:
    try:
        commit, is_tag = elsewhere.fetch_tip(git, source.ref)
    except GitError as error:
        problem = f"Could not fetch {name} ({error.message.rstrip('.')})"
        raise GitlearnError(
            "network", problem, "nothing was changed, so check its url and ref"
        ) from None
    if is_tag and source.commit not in ("", commit):
        advice = f"to take it, run `gitlearn shared add {name} {source.url} --ref {source.ref}`"
        problem = f"The tag {source.ref} of {name} has moved, or is not the one that was pinned"
        raise GitlearnError("moved-ref", problem, advice)
    return commit


def _folder(git: Git, commit: str, source: Source) -> str:
    """`path` may name a project, or the very folder that holds the rules."""
    prefix = f"{source.path.strip('/')}/".lstrip("/")
    if not prefix or objects.list_tree(git, commit, [prefix + SHARED]):
        return prefix + SHARED
    return prefix


def fetch(ws: Workspace, name: str, source: Source) -> Fetched:
    with elsewhere.scratch(ws.git, source.url) as git:
        commit = _fetch_tip(git, name, source)
        folder = _folder(git, commit, source)
        blobs = objects.list_tree(git, commit, [folder])
        paths = [
            path for path in blobs if path.endswith(".md") and "/." not in path[len(folder) - 1 :]
        ]
        readable = objects.at_most(git, [blobs[path].id for path in paths], MAX_FILE_BYTES)
        if len(readable) < len(paths):
            raise GitlearnError(
                "too-large", f"{name} has a file of over 16 MiB", "nothing was changed"
            )
        files = objects.read_files(git, blobs, paths)
        if not (source.commit or source.path):
            _note_folders(ws, name, objects.list_tree(git, commit))
    rules = [rule for path, data in files.items() for rule in _entries(name, path, data)]
    if not rules:
        problem = f"{name} has no rules in {folder}"
        raise GitlearnError(
            "empty",
            problem,
            "nothing was changed, so check its ref and --path, or remove the source",
        )
    # What a source has itself taken from elsewhere is not passed on.
    return Fetched(
        commit, [_copy(name, rule) for rule in rules if rule.active and not rule.shared_from]
    )


def _note_folders(ws: Workspace, name: str, paths: Iterable[str]) -> None:
    folders = sorted({path.partition(f"/{SHARED}")[0] for path in paths if f"/{SHARED}" in path})
    if folders:
        ws.note(
            f"{name} also has rules for its own folders, which are not taken. "
            f"To take those of one, add it under another name with `--path {folders[0]}`."
        )


def _entries(name: str, path: str, data: bytes) -> list[Learning]:
    """A damaged file stops everything, or its rules would seem to have been retired."""
    document = parse_bytes(data, path)
    for problem in document.problems:
        if problem.severity == "error":
            where = f"{name} cannot be read at {path}:{problem.line} ({problem.message})"
            raise GitlearnError("syntax", where, "nothing was changed")
    return document.learnings


def _copy(name: str, rule: Learning) -> Learning:
    file = file_for(f"{COPIES}{name}/", rule.title, rule.id)
    return replace(rule, file=file, original=sources.fingerprint(rule), reviewer=None, applied=0)


def send(
    ws: Workspace, ids: Sequence[str], name: str, *, dry_run: bool = False
) -> pull_request.Sent:
    """Propose local rules to a source. There they get new ids, and name these in `from`."""
    if not ids:
        raise UsageError("--to sends particular rules: name their ids.")
    source, shown = require(ws, name), [browse.learning(ws, id) for id in ids]
    same_forge = bool(ws.remote) and address_of(ws.git, ws.remote).host == detect(source.url).host
    with elsewhere.scratch(ws.git, source.url, same_forge=same_forge) as git:
        folder = _folder(git, _fetch_tip(git, name, source._replace(commit="")), source)
        if not folder.endswith(SHARED):
            raise GitlearnError(
                "path", f"{name} keeps its rules in {folder}", "add them there by hand"
            )
        changes = [Change(None, _offered(rule, folder)) for rule in shown]

        def propose(there: Workspace) -> pull_request.Sent:
            sync.fetch(there)
            there.trust_default_branch()
            new = [change for change in changes if there.trusted().get(change.id) is None]
            if not new:
                raise GitlearnError(
                    "unchanged", f"{name} has that already", "run `gitlearn shared update`"
                )
            proposals.create(there, "capture", new, {})
            return pull_request.send(there, dry_run=dry_run)

        return within(git.root, propose, ws.note)


def _offered(rule: browse.Shown, folder: str) -> Learning:
    if rule.shared_from or rule.is_personal or rule.status in ("rejected", "retired"):
        problem = f"{rule.id} is not one of this repository's own rules"
        raise GitlearnError("unknown-id", problem, "see `gitlearn list`")
    id = digest("upstream", rule.id, digits=8)
    values = {field.name: getattr(rule, field.name) for field in fields(Learning)}
    values |= {"id": id, "file": file_for(folder, rule.title, id), "derived_from": [rule.id]}
    return replace(Learning(**values), paths=rule.scope, reviewer=None, distinct=[], original=None)
