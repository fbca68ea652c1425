"""The library: the commands without the terminal."""

from __future__ import annotations

import builtins
import logging
import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, Concatenate, Literal, ParamSpec, TypeVar, overload

from gitlearn.adapters.transcripts import read_transcript
from gitlearn.core.errors import GitlearnError
from gitlearn.core.findings import Finding
from gitlearn.core.model import Learning as Learning
from gitlearn.stores.learnings.queue import Item
from gitlearn.stores.ledger.decisions import Decision
from gitlearn.stores.workspace import Workspace, within
from gitlearn.workflows import browse, record, revise, status
from gitlearn.workflows.agent.report import SessionReport
from gitlearn.workflows.capture.admission import Options
from gitlearn.workflows.capture.dispatch import capture
from gitlearn.workflows.capture.propose import Captured
from gitlearn.workflows.context import builder
from gitlearn.workflows.enforce import check
from gitlearn.workflows.enforce.judge_history import History, judge_history
from gitlearn.workflows.imports import importing
from gitlearn.workflows.lint import linter
from gitlearn.workflows.maintain import pipeline
from gitlearn.workflows.pause import DEFAULT_DURATION, Paused, pause
from gitlearn.workflows.review import accept_reject, listing
from gitlearn.workflows.review.verdict import ReviewResult
from gitlearn.workflows.shared import updating

P = ParamSpec("P")
T = TypeVar("T")
PathLike = str | os.PathLike[str]
Many = PathLike | Iterable[PathLike]

_log = logging.getLogger("gitlearn")
_log.addHandler(logging.NullHandler())


def _strings(*values: Many | None) -> list[str]:
    """One value or many, as a repeatable flag takes them."""
    groups = ([v] if isinstance(v, str | os.PathLike) else v or [] for v in values)
    return [os.fspath(item) for group in groups for item in group]


class Learnings:
    """The rules of the repository that holds `path`.

    Each method is the command of the same name, with its flags as keyword arguments. A refusal
    raises `GitlearnError`. What a command would say on stderr goes to the `gitlearn` logger.
    Every call reads the repository afresh.
    """

    def __init__(self, path: PathLike = ".") -> None:
        self.path = os.path.abspath(path)
        self.root = self._call(lambda ws: ws.git.root)

    def _call(
        self, job: Callable[Concatenate[Workspace, P], T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        return within(self.path, lambda ws: job(ws, *args, **kwargs), _log.warning)

    def capture(
        self,
        text: str | None = None,
        *,
        transcript: PathLike | None = None,
        path: Many = (),
        **flags: Any,
    ) -> Captured:
        """Also takes personal, history, comment, remember, pr, pr_since, title, category, source,
        confidence, tier, ref, command, adds, unless, needs, branch, tool, enforce, model, agent,
        run, accept, no_commit, dry_run and semantic."""
        run = None if transcript is None else read_transcript(Path(self.path, transcript))
        return self._call(capture, text, transcript=run, paths=_strings(path), **flags)

    def import_files(
        self, *files: Many, section: str | None = None, **flags: Any
    ) -> importing.Imported:
        """Also takes model, personal, keep, agent, accept, no_commit, dry_run and semantic."""
        how = {name: flags.pop(name) for name in ("model", "personal", "keep") if name in flags}
        named, options = _strings(*files), Options(**flags)
        return self._call(importing.import_files, named, options, section=section, **how)

    def shared_add(self, name: str, url: str, **flags: Any) -> importing.Imported:
        """Also takes ref, path and dry_run."""
        return self._call(updating.add, name, url, **flags)

    def shared_update(
        self, name: str | None = None, *, take: Sequence[str] = (), dry_run: bool = False
    ) -> importing.Imported:
        return self._call(updating.update, name, take=take, dry_run=dry_run)

    def shared_remove(self, name: str, *, dry_run: bool = False) -> importing.Imported:
        return self._call(updating.remove, name, dry_run=dry_run)

    def shared_list(self) -> builtins.list[updating.Pin]:
        return self._call(updating.listed)

    def review(
        self,
        ref: str | None = None,
        *,
        base: str | None = None,
        agent: str | None = None,
        semantic: bool | None = None,
    ) -> builtins.list[Item]:
        items = self._call(listing.review, ref, base=base, agent=agent, semantic=semantic)
        return [listing.masked(item) for item in items]

    def accept(
        self,
        *ids: Many,
        all: bool = False,
        replace: bool = False,
        keep_both: bool = False,
        dry_run: bool = False,
        proposal: str | None = None,
    ) -> ReviewResult:
        return self._call(
            accept_reject.accept,
            _strings(*ids),
            all=all,
            replace=replace,
            keep_both=keep_both,
            proposal=proposal,
            dry_run=dry_run,
        )

    def reject(
        self, *ids: Many, reason: str | None = None, dry_run: bool = False, **flags: Any
    ) -> builtins.list[Item]:
        """Also takes all and proposal."""
        return self._call(accept_reject.reject, _strings(*ids), reason, dry_run=dry_run, **flags)

    def edit(
        self, id: str, text: str | None = None, *, path: Many | None = None, **flags: Any
    ) -> Captured:
        """Also takes title, category, tier, confidence, command, adds, unless, needs, branch,
        tool, enforce, accept and dry_run."""
        return self._call(
            revise.edit_fields,
            id,
            body=text,
            paths=None if path is None else _strings(path),
            **flags,
        )

    def retire(
        self, id: str, *, reason: str | None = None, accept: bool = False, dry_run: bool = False
    ) -> Captured:
        return self._call(revise.retire, id, reason, accept=accept, dry_run=dry_run)

    def pause(self, id: str | None = None, *, duration: str = DEFAULT_DURATION) -> Paused:
        """`duration` is the command's `--for`."""
        return self._call(pause, id, duration=duration)

    def context(self, task: str | None = None, *, path: Many = (), **flags: Any) -> builder.Context:
        """Also takes agent, run, budget, semantic, explain and dry_run."""
        return self._call(builder.context, task, paths=_strings(path), **flags)

    @overload
    def search(
        self, query: str, *, decisions: Literal[False] = False, **flags: Any
    ) -> builtins.list[Learning]: ...
    @overload
    def search(
        self, query: str, *, decisions: Literal[True], **flags: Any
    ) -> builtins.list[Decision]: ...
    def search(self, query: str, *, decisions: bool = False, **flags: Any) -> builtins.list[Any]:
        """Also takes limit, agent and semantic."""
        if decisions:
            return self._call(browse.search_decisions, query, **flags)
        return self._call(browse.search_learnings, query, **flags)

    @overload
    def list(
        self,
        *,
        agent: str | None = None,
        decisions: Literal[False] = False,
        path: Many = (),
        personal: bool = False,
    ) -> builtins.list[Learning]: ...
    @overload
    def list(
        self, *, agent: str | None = None, decisions: Literal[True]
    ) -> builtins.list[Decision]: ...
    def list(
        self,
        *,
        agent: str | None = None,
        decisions: bool = False,
        path: Many = (),
        personal: bool = False,
    ) -> builtins.list[Any]:
        if decisions:
            return self._call(browse.list_decisions, agent=agent)
        return self._call(
            browse.list_learnings, agent=agent, paths=_strings(path), personal=personal
        )

    def show(self, id: str) -> browse.Shown | Decision | SessionReport:
        return self._call(browse.show, id)

    def status(self) -> status.Status:
        return self._call(status.status)

    def lint(self, *files: Many, select: Many = (), **flags: Any) -> builtins.list[Finding]:
        """Also takes staged, base, strict, fix and semantic."""
        return self._call(linter.lint, _strings(*files), select=_strings(select), **flags)

    def check(self, *files: Many, **flags: Any) -> builtins.list[Finding]:
        """Takes staged, base, judge, model and strict. A judge that cannot run raises."""
        checked = self._call(check.check, _strings(*files), **flags)
        if checked.failure:
            raise GitlearnError("model", checked.failure)
        return checked.findings

    def judge_history(self, model: str | None = None) -> History:
        """`check --judge --history --yes`."""
        return self._call(judge_history, model)

    def decide(self, text: str, *, path: Many = (), **flags: Any) -> record.Decided:
        """Also takes why, confidence, commit, architectural, agent, run and dry_run."""
        return self._call(record.decide, text, paths=_strings(path), **flags)

    def cite(self, *ids: Many, run: str | None = None, dry_run: bool = False) -> builtins.list[str]:
        return self._call(record.cite, _strings(*ids), run=run, dry_run=dry_run)

    def outcome(
        self,
        id: str,
        result: str,
        *,
        reason: str | None = None,
        run: str | None = None,
        dry_run: bool = False,
    ) -> record.Outcome:
        return self._call(record.outcome, id, result, reason=reason, run=run, dry_run=dry_run)

    def maintain(
        self, *, as_of: str | None = None, model: str | None = None, dry_run: bool = False
    ) -> pipeline.Maintained:
        return self._call(pipeline.maintain, as_of=as_of, model=model, dry_run=dry_run)
