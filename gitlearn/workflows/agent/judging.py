"""The judge at an agent's stop: it asks the agent once, and then counts what came of that.

The model is called by `judge_worker`, in another process, so that a slow answer outlives the hook.
"""

from __future__ import annotations

import json
import os
import re
import select
import subprocess
import sys
import threading
import time
import zlib
from collections.abc import Callable
from contextlib import suppress

from gitlearn.adapters.git.runner import Git
from gitlearn.core import events
from gitlearn.core.hook_event import REFUSAL_MARK, Reply
from gitlearn.core.prompt import bullet
from gitlearn.core.text import count, one_line, printable
from gitlearn.core.triggers.added import ALLOW
from gitlearn.stores.ledger import spool
from gitlearn.stores.local import failures, judged, pauses
from gitlearn.stores.local.judged import Finding, JudgedSession
from gitlearn.workflows.agent import background
from gitlearn.workflows.agent.record import Turn
from gitlearn.workflows.agent.session import Session

MAX_FINDINGS = 3
DEFAULT_SECONDS = 45
# What `status` calls them.
SLOW, _BAD_TIMEOUT = "judge's answer", "judge's timeout"
# Of the time that the host allows its hook, this much is kept for the rest of the stop.
_SPARE_SECONDS = 4
_RULE_CHARACTERS = 500
_KEPT_REQUESTS = 4
# A new Python would add half to gitlearn's share of the stop. Only on Linux is a fork safe.
_CAN_FORK = sys.platform == "linux"


def at_stop(session: Session, turn: Turn, reply: Reply) -> Reply:
    """The stop's reply so far, with what the judge has to say."""
    state = JudgedSession(session.folder, session.id)
    if state.open or turn.files:
        # This may wait for the transcript, and no other stop reads it.
        turn = turn._replace(last_message=session.host.last_message(session.event))
    if state.open:
        _settle(session, state, turn)
    findings: list[Finding] = []
    failure = None
    if not state.was_held:
        late = _late_findings(session, state)
        if turn.files:
            findings, failure = _judge(session, state, turn)
        findings = _raise(session, state, findings + late)
    state.was_held = bool(findings)
    state.versions, state.steps = {}, 0
    if findings:
        state.versions, state.steps = _versions(turn), len(turn.steps)
    if turn.request and turn.request not in state.requests:
        state.requests = [*state.requests, turn.request][-_KEPT_REQUESTS:]
    # Saved first: if this fails the agent goes, and so is never asked twice.
    state.save()
    if findings:
        opening = f"{REFUSAL_MARK} A model checked this turn's work against the rules."
        reply = reply._replace(refusal=_for_agent(session, opening, findings))
        return _with_notice(reply, _for_person(findings))
    if failure and session.state.tell_once("judge failed"):
        return _with_notice(reply, f"the judge could not run. {failure}")
    return reply


def at_prompt(session: Session, reply: Reply) -> Reply:
    """A new turn begins. Give the answers that came too late for the last one."""
    state = JudgedSession(session.folder, session.id)
    if not (state.was_held or state.open or state.late):
        return reply
    state.was_held, state.open, state.versions, state.steps = False, [], {}, 0
    findings = []
    if session.host.takes_context(session.event):
        findings = _raise(session, state, _late_findings(session, state))
    state.save()
    if not findings:
        return reply
    opening = "A model checked your earlier work against the rules. The user's request comes first."
    context = f"{reply.context}\n{_for_agent(session, opening, findings)}".lstrip()
    return _with_notice(reply._replace(context=context), _for_person(findings))


def _with_notice(reply: Reply, line: str) -> Reply:
    return reply._replace(notice=f"{reply.notice}\ngitlearn: {printable(one_line(line))}".lstrip())


def _judge(session: Session, state: JudgedSession, turn: Turn) -> tuple[list[Finding], str | None]:
    job, started = events.random_id(16), time.time()
    request = {
        "job": job,
        "host": session.host.name,
        "agent": session.agent,
        "transcript": session.host.transcript(session.event),
        "turn": turn,
        "earlier": [text for text in state.requests if text != turn.request],
    }
    has_ended = _start_worker(session, json.dumps(request))
    if session.is_visit:
        # The hook's time belongs to the session's own repository.
        state.late[job] = started
        return [], None
    wanted = _timeout(session)
    allowed = max(session.host.stop_seconds(session.repo.root) - _SPARE_SECONDS, 1)
    seconds = min(wanted, allowed)
    if not has_ended(seconds):
        state.late[job] = started
        if wanted <= allowed:
            advice = "To wait longer, raise `git config gitlearn.judgeTimeout`"
        else:
            advice = f"That is all that the stop hook of {session.host.title} is installed to allow"
        why = f"It took over {seconds:g} s, so it was left for the next prompt. {advice}."
        failures.add(session.folder, SLOW, why)
        return [], None
    failures.clear(session.folder, SLOW)
    if answer := judged.take_answer(session.folder, job):
        return answer
    why = "Its process ended with no answer."
    failures.add(session.folder, judged.FAILURE, why)
    return [], why


def _start_worker(session: Session, request: str) -> Callable[[float], bool]:
    """Returns a function that waits for some seconds, and says whether the worker has ended."""
    # A forked process would inherit the locks that other threads hold.
    if _CAN_FORK and threading.active_count() == 1:
        return _fork_worker(session, request)
    worker = background.start(session.repo.root, session.folder, "--judge", stdin=subprocess.PIPE)
    assert worker.stdin
    with suppress(OSError), worker.stdin:
        worker.stdin.write(request.encode())

    def has_ended(seconds: float) -> bool:
        with suppress(subprocess.TimeoutExpired):
            worker.wait(seconds)
        return worker.returncode is not None

    return has_ended


def _fork_worker(session: Session, request: str) -> Callable[[float], bool]:
    # The pipe closes when the worker ends.
    read_end, write_end = os.pipe()
    worker = os.fork()
    if worker == 0:
        try:
            os.setsid()
            # The host reads the hook's streams to their end, so the worker must let go of them.
            null = os.open(os.devnull, os.O_RDWR)
            for stream in (0, 1, 2):
                os.dup2(null, stream)
            # Loaded here, so that the hook itself does not wait for it.
            from gitlearn.workflows.agent import judge_worker

            judge_worker.main(session.repo.root, request)
        finally:
            os._exit(0)
    os.close(write_end)

    def has_ended(seconds: float) -> bool:
        with open(read_end, "rb") as pipe:
            closed, _, _ = select.select([pipe], [], [], seconds)
        if closed:
            os.waitpid(worker, 0)
        return bool(closed)

    return has_ended


def _timeout(session: Session) -> float:
    seconds = Git(session.repo.root).setting("judgeTimeout") or str(DEFAULT_SECONDS)
    if seconds.replace(".", "", 1).isdecimal():
        failures.clear(session.folder, _BAD_TIMEOUT)
        return float(seconds)
    why = f"gitlearn.judgeTimeout is '{seconds}': set it to a number of seconds."
    failures.add(session.folder, _BAD_TIMEOUT, why)
    return DEFAULT_SECONDS


def _late_findings(session: Session, state: JudgedSession) -> list[Finding]:
    findings = []
    for job, started in list(state.late.items()):
        if answer := judged.take_answer(session.folder, job):
            del state.late[job]
            findings += [finding for finding in answer[0] if not _is_outdated(finding, started)]
    return findings


def _is_outdated(finding: Finding, judged_at: float) -> bool:
    """Whether the file has changed since a late answer's turn, and no longer holds its quote."""
    path = os.path.join(finding.root, finding.path)
    if not os.path.isfile(path):
        # Conduct has no file, and a finding about a file's removal quotes its path.
        return finding.path not in ("", finding.quote)
    if os.path.getmtime(path) <= judged_at:
        return False
    # A redacted or shortened quote is not the file's text, but its start is.
    start = "".join(finding.quote.partition("[redacted")[0].lstrip("+-").split())[:20]
    with open(path, "rb") as file:
        return start not in "".join(file.read().decode("utf-8", "replace").split())


def _raise(session: Session, state: JudgedSession, findings: list[Finding]) -> list[Finding]:
    """Choose those to put to the agent."""
    # An answer that is late may be about a rule that has been paused since.
    paused = pauses.load(session.folder)
    wanted: dict[tuple[str, str, int], Finding] = {}
    for finding in findings:
        if finding.id not in state.disputed and not pauses.covers(paused, finding.id):
            wanted.setdefault((finding.id, finding.path, finding.line), finding)
    state.open = list(wanted.values())[:MAX_FINDINGS]
    for finding in state.open:
        _count(session, "found", finding)
    return state.open


def _for_agent(session: Session, opening: str, findings: list[Finding]) -> str:
    lines = [opening, "It may be wrong. It found:"]
    for finding in findings:
        place = _place(finding) or "your commands or message"
        if finding.path and (session.is_visit or finding.root != session.repo.root):
            place = os.path.join(finding.root, place)
        rule = one_line(finding.text, _RULE_CHARACTERS)
        lines.append(bullet(finding.id, f"{rule}\nAt {place}: {finding.quote}\n{finding.why}"))
    lines.append(
        "Fix each finding that is right. If one is wrong, or the user asked for what you did, "
        f'leave it and say why, on a line such as "Disputed {findings[0].id}: REASON". '
        "You are asked only once."
    )
    return "\n".join(lines)


def _for_person(findings: list[Finding]) -> str:
    first = findings[0]
    where = f" at {_place(first)}" if first.path else ""
    more = f" and {count(len(findings) - 1, 'more finding')}" if len(findings) > 1 else ""
    return (
        f'the judge asked the agent about "{one_line(first.text, 60)}"{where}{more}. '
        f"To silence it: gitlearn pause {first.id}"
    )


def _place(finding: Finding) -> str:
    return f"{finding.path}:{finding.line}" if finding.path else ""


def _settle(session: Session, state: JudgedSession, turn: Turn) -> None:
    """Count each open finding as fixed or disputed, if what the agent then did shows which."""
    versions = _versions(turn)
    changed = {path for path, _ in versions.items() ^ state.versions.items()}
    named = {os.path.join(finding.root, finding.path) for finding in state.open}
    commands = [step.command for step in turn.steps[state.steps :] if step.command]
    # After a late answer, what else the agent did belongs to the person's new request.
    was_held = state.was_held
    for finding in state.open:
        path = os.path.join(finding.root, finding.path)
        is_ignored = was_held and not (changed or commands)
        if is_ignored or _is_disputed(finding, turn):
            state.disputed.append(finding.id)
            _count(session, "disputed", finding)
            answer = one_line(turn.last_message, 1000)
            judged.keep_dispute(session.folder, finding, answer)
        elif path in changed or (was_held and (changed - named or _is_run(finding, commands))):
            _count(session, "fixed", finding)
    state.open = []


def _is_disputed(finding: Finding, turn: Turn) -> bool:
    id = rf"(?<![\w/.-]){re.escape(finding.id)}(?![\w-])"
    if re.search(rf"(?im)^\W*disputed?\b[^\n]{{0,80}}?{id}", turn.last_message):
        return True
    mark = re.compile(rf"{ALLOW}\b.*{id}")
    for file in turn.files:
        if len(mark.findall(file.after or "")) > len(mark.findall(file.before or "")):
            return True
    return False


def _is_run(finding: Finding, commands: list[str]) -> bool:
    """Whether the agent ran a command that the rule or the finding names."""
    named = re.findall(r"`([^`]+)`", f"{finding.text} {finding.why}")
    return any(name in command for name in named for command in commands)


def _versions(turn: Turn) -> dict[str, int]:
    versions = {}
    for file in turn.files:
        text = (file.after or "").encode("utf-8", "replace")
        versions[os.path.join(file.root, file.path)] = zlib.crc32(text)
    return versions


def _count(session: Session, outcome: events.Judgement, finding: Finding) -> None:
    # The ledger is the team's, so it holds nothing of a person's own rules.
    if finding.is_personal:
        return
    where = (finding.path, finding.quote)
    event = events.judged(outcome, finding.id, finding.text, where, run=session.id)
    with suppress(OSError):
        spool.write(session.folder, [event])
