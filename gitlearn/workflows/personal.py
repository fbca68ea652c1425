"""A person's own rules. They have a repository of their own, and need nobody's review."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Protocol, TypeVar

from gitlearn.adapters.git import config, elsewhere, refs
from gitlearn.core.constants import PERSONAL
from gitlearn.core.errors import GitlearnError
from gitlearn.core.layout import SHARED
from gitlearn.core.model import Learning
from gitlearn.stores.learnings import in_force, personal, proposals, queue
from gitlearn.stores.workspace import Workspace, personal_root, within


class _Proposing(Protocol):
    proposed: list[Learning]


T = TypeVar("T")
C = TypeVar("C", bound=_Proposing)


def inside(ws: Workspace, job: Callable[[Workspace], T]) -> T:
    """Run a job in the personal repository, which is made on first use."""
    if not personal.exist():
        person = refs.identity(ws.git)
        git = elsewhere.init(ws.git, personal_root())
        # This person may have told git who they are only in their other repositories.
        config.set_local(git, "user.name", person.name)
        config.set_local(git, "user.email", person.email)
    return within(personal.repository().root, job, ws.note)


def change(ws: Workspace, job: Callable[[Workspace], C]) -> C:
    """Add or change some, and say at once which of them this team's rules overrule."""

    def whole(own: Workspace) -> C:
        """Nobody reviews that repository, so nothing may be left waiting in it."""
        try:
            result = job(own)
        except GitlearnError:
            if refused := _withdraw(own):
                raise not_kept(refused[0]) from None
            raise
        for rule in _withdraw(own):
            ws.note(not_kept(rule).message)
            result.proposed = [other for other in result.proposed if other.id != rule.id]
        return result

    result = inside(ws, whole)
    result.proposed = [labelled(rule) for rule in result.proposed]
    for sentence in in_force.conflicts(ws, ws.trusted(), result.proposed).values():
        ws.note(sentence)
    return result


def _withdraw(own: Workspace) -> list[Learning]:
    waiting = queue.waiting(own)
    proposals.settle(own, {item.key for item in waiting})
    return [item.learning for item in waiting]


def not_kept(rule: Learning) -> GitlearnError:
    return GitlearnError(
        "conflict",
        f'"{rule.title}" was not kept, as it is flagged or clashes with a personal rule',
        "reword it, or retire the other (`gitlearn list --personal`)",
    )


def labelled(rule: Learning) -> Learning:
    return replace(rule, file=PERSONAL + rule.file.removeprefix(SHARED))


def rules(ws: Workspace) -> list[Learning]:
    if not personal.exist() or ws.is_personal:
        return []
    try:
        return inside(ws, lambda own: [labelled(r) for r in own.trusted().learnings if r.active])
    except GitlearnError:
        ws.note(personal.damaged().message)
        return []


def owns(ws: Workspace, prefix: str) -> bool:
    """Whether an id, or the start of one, means a personal rule. A team's rule comes first."""
    mine = [rule.id for rule in rules(ws)]
    teams = [*ws.trusted().ids(), *(item.id for item in queue.waiting(ws))] if mine else []
    return queue.complete_id(prefix, mine + teams) in set(mine) - set(teams)
