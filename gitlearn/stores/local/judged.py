"""What the judge has found in one session's turns, and what is still open."""

from __future__ import annotations

from typing import NamedTuple

from gitlearn.stores.local.files import DISPUTES, JUDGE_JOBS, JUDGED_SESSIONS

# What `status` calls it when the judge cannot run.
FAILURE = "judge"
_KEPT_DISPUTES = 5


class Finding(NamedTuple):
    id: str
    # The rule's words.
    text: str
    is_personal: bool
    # The worktree that it is about.
    root: str
    # The fields of the session's `Origin`, which says where its words may be sent.
    origin: list[str | None]
    # Empty, with line 0, for conduct.
    path: str
    line: int
    quote: str
    why: str


class JudgedSession:
    def __init__(self, folder: str, session: str) -> None:
        self._folder, self._session = folder, session
        saved = JUDGED_SESSIONS.get(folder, session) or {}
        # Whether the agent has been sent back in this turn.
        self.was_held: bool = saved.get("was_held", False)
        # The findings that were put to the agent, and the turn's files and steps at that time.
        self.open = [Finding(*row) for row in saved.get("open", [])]
        self.versions: dict[str, int] = saved.get("versions", {})
        self.steps: int = saved.get("steps", 0)
        # The ids of the rules that are not raised again.
        self.disputed: list[str] = saved.get("disputed", [])
        # The jobs whose answers did not come in time, each with when it began.
        self.late: dict[str, float] = saved.get("late", {})
        # The person's latest requests, which may still hold.
        self.requests: list[str] = saved.get("requests", [])

    def save(self) -> None:
        saved = {name: value for name, value in vars(self).items() if not name.startswith("_")}
        JUDGED_SESSIONS.put(self._folder, self._session, saved)


def put_answer(folder: str, job: str, findings: list[Finding], failure: str | None) -> None:
    JUDGE_JOBS.put(folder, job, {"findings": findings, "failure": failure})


def take_answer(folder: str, job: str) -> tuple[list[Finding], str | None] | None:
    """The findings, and why some of the work was not judged. None while the job runs."""
    saved = JUDGE_JOBS.get(folder, job)
    if not saved:
        return None
    JUDGE_JOBS.drop(folder, job)
    return [Finding(*row) for row in saved["findings"]], saved["failure"]


def keep_dispute(folder: str, finding: Finding, answer: str) -> None:
    """For `maintain` to reword the rule by. It stays in this clone."""
    case = {"line": finding.quote, "finding": finding.why, "answer": answer}
    kept = [*(DISPUTES.get(folder, finding.id) or []), {"origin": finding.origin, "case": case}]
    DISPUTES.put(folder, finding.id, kept[-_KEPT_DISPUTES:])
