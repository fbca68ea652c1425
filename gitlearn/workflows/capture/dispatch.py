"""`capture` with any one of its sources."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any

from gitlearn.core.errors import UsageError
from gitlearn.core.model import Draft
from gitlearn.stores.workspace import Workspace
from gitlearn.workflows import inputs
from gitlearn.workflows.capture.admission import Options
from gitlearn.workflows.capture.propose import Captured, capture_text

if TYPE_CHECKING:
    from gitlearn.core.transcript import Transcript


def capture(
    ws: Workspace,
    /,
    text: str | None = None,
    *,
    transcript: Transcript | None = None,
    comment: str | None = None,
    remember: str | None = None,
    pr: int | None = None,
    pr_since: str | None = None,
    history: bool = False,
    personal: bool = False,
    progress: Callable[[int], None] = lambda done: None,
    model: str | None = None,
    paths: Sequence[str] = (),
    title: str | None = None,
    category: str | None = None,
    source: str | None = None,
    confidence: float | str | None = None,
    tier: str | None = None,
    ref: str | None = None,
    **options: Any,
) -> Captured:
    triggers = inputs.trigger_values(options)
    how = Options(**options)
    fields = {"title": title, "category": category, "source": source, "confidence": confidence}
    fields |= {"tier": tier, "ref": ref}
    given: dict[str, Any] = {name: value for name, value in fields.items() if value is not None}
    given |= {name: value for name, value in {"paths": list(paths), **triggers}.items() if value}
    sources = [
        text,
        transcript,
        comment if remember is None else remember,
        pr,
        pr_since,
        history or None,
    ]
    if sum(value is not None for value in sources) != 1:
        raise UsageError(
            "Give one of TEXT, --transcript, --history, --comment, --pr and --pr-since."
        )
    if remember is not None and not remember.strip():
        raise UsageError("--remember is empty: give the rule to keep.")
    if personal and (text is None or how.agent or how.no_commit):
        raise UsageError("--personal keeps one TEXT, and takes no --agent or --no-commit.")
    if remember is not None:
        given["source"] = "manual"
    if how.for_agent and any(words is not None for words in (text, remember, comment)):
        # An agent typed these words, whoever it says that they came from.
        given["source"] = "auto"
    if text is not None and personal:
        from gitlearn.workflows.personal import change

        mine, at_once = Draft(text, **given), how._replace(accept=True, run=None)
        return change(ws, lambda own: capture_text(own, mine, at_once))
    if text is not None:
        # Taking the lock reads the refs afresh, so the config is checked under it.
        with nullcontext() if how.dry_run or how.no_commit else ws.writing():
            ws.check_config()
            return capture_text(ws, Draft(text, model=model, **given), how)
    ws.check_config()
    if remember is not None:
        return capture_text(ws, Draft(remember, evidence=comment, **given), how)
    if comment is not None:
        from gitlearn.workflows.capture.comments import capture_comment

        return capture_comment(ws, comment, how, model=model, **given)
    if given:
        name = next(iter(given))
        flag = name[:-1] if name in ("paths", "commands") else name
        raise UsageError(f"--{flag} describes one rule: set it afterwards with `gitlearn edit`.")
    if history:
        from gitlearn.workflows.capture.history import capture_history

        return capture_history(ws, how, model=model, progress=progress)
    if transcript is not None:
        from gitlearn.workflows.capture.transcript import capture_run

        return capture_run(ws, transcript, how, model=model)
    from gitlearn.workflows.capture.comments import capture_pulls

    return capture_pulls(ws, pr, pr_since, how, model=model)
