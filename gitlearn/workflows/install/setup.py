"""`install` for one target, and `init` for all that a repository shows signs of."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass

from gitlearn.adapters.configfiles import pre_commit
from gitlearn.adapters.forges.lookup import address_of
from gitlearn.adapters.git import worktree
from gitlearn.adapters.hosts import HOSTS, settings
from gitlearn.core.config import CONFIG_PATH, WORKFLOWS, parse_config
from gitlearn.core.errors import GitlearnError, UsageError, how_to_add
from gitlearn.core.text import keyword
from gitlearn.stores.workspace import Workspace
from gitlearn.workflows.inputs import choice
from gitlearn.workflows.install import source as sources
from gitlearn.workflows.install.edits import Edits, Written
from gitlearn.workflows.install.targets import CI_FILES, TARGETS, plan

REFRESH_MINUTES = 30
HOST_MODEL_OFFER = (
    "Your agent's own model can turn your corrections into proposals; without it, most are missed. "
    "It needs no key, and spends about one small call of your quota a session, 50 a day at most."
)
JUDGE_OFFER = (
    "A model can also check each turn's work against all your rules, and send the agent back once. "
    "That spends one call of 5,000 to 12,000 tokens, and up to 45 s, for each turn that edits."
)
WHAT_FOLLOWS = "when you correct your agent, `gitlearn review` has a proposal."
_ALIASES = {"solo": "local", "team": "pull-request"}
_WORKFLOW_SETTING = re.compile(r"^(workflow[ \t]*:)[ \t]*[^\s#]*", re.M | re.I)


@dataclass(frozen=True)
class Detected:
    targets: list[str]
    workflow: str
    # Whether there is a remote for pull requests, and no workflow is chosen yet.
    can_offer_team: bool
    # Whether an agent is in use that has a model of its own, and no model is chosen yet.
    can_offer_model: bool
    # Whether there may be a model for the judge, and the person has not said yes or no to that.
    can_offer_judge: bool


def install(
    ws: Workspace,
    targets: Sequence[str],
    *,
    remove: bool = False,
    source: str | None = None,
    dry_run: bool = False,
) -> Written:
    """`remove` with no target undoes them all."""
    if not targets and not remove:
        raise UsageError(f"Name what to install: {', '.join(TARGETS)}.")
    edits = Edits(ws)
    targets = [choice("target", target, TARGETS) for target in targets]
    if not remove:
        sources.record(edits, source, detect="cloud" in targets)
    elif not targets:
        sources.forget(edits)
    # The cloud set-up is for the agents that are connected, so it comes after them.
    for target in sorted(targets or TARGETS, key=lambda target: target == "cloud"):
        plan(edits, target, remove, source)
    if not remove:
        _note_missing_server(ws, targets)
    written = edits.finish(dry_run)
    if not (remove or dry_run):
        note_disabled_hooks(ws, targets)
    return written


def note_disabled_hooks(ws: Workspace, targets: Sequence[str]) -> None:
    """A restart, which is the usual next step, would not help."""
    for host in [HOSTS[name] for name in targets if name in HOSTS]:
        if cause := host.why_disabled(ws.git.root):
            ws.note(f"{host.title}: {cause}")


def _note_missing_server(ws: Workspace, targets: Sequence[str]) -> None:
    hosts = [name for name in targets if name in HOSTS]
    if hosts and not settings.can_serve():
        ws.note(
            "No MCP server was added, since it needs the 'mcp' extra. Hooks work without it. "
            f"To add it, {how_to_add('mcp')}, and then `gitlearn install {' '.join(hosts)}`."
        )


def install_for_user(hosts: Sequence[str], *, remove: bool, dry_run: bool) -> Written:
    """Hooks in a person's own settings. They act only in repositories that have `.gitlearn`."""
    known = list(HOSTS)
    if not (hosts or remove) or set(hosts) - set(known):
        raise UsageError(f"--user connects an agent: name {', '.join(known)}.")
    edits = Edits(None)
    for host in hosts or known:
        plan(edits, host, remove, None, user=True)
    return edits.finish(dry_run)


def detect(ws: Workspace) -> Detected:
    edits = Edits(ws)
    targets = settings.detect(edits.exists)
    if edits.exists(pre_commit.CONFIG):
        targets.append("pre-commit")
    if _uses_prettier(edits):
        targets.append("prettier")
    if ws.remote and (forge := address_of(ws.git, ws.remote).kind) in CI_FILES:
        targets.append(forge)
    config, _ = parse_config((edits.read(CONFIG_PATH) or "").encode())
    chosen = (
        config.model
        or config.host_model
        or ws.git.setting("model", "GITLEARN_MODEL")
        or ws.git.setting("modelCommand", "GITLEARN_MODEL_COMMAND")
    )
    has_host = any(HOSTS[name].has_model for name in targets if name in HOSTS)
    return Detected(
        targets,
        config.workflow,
        can_offer_team=bool(ws.remote) and not edits.exists(CONFIG_PATH),
        can_offer_model=has_host and not chosen,
        can_offer_judge=has_host and chosen != "none" and ws.git.setting("judge") is None,
    )


def _uses_prettier(edits: Edits) -> bool:
    names = os.listdir(edits.ws.git.root)
    configured = any(name.startswith((".prettier", "prettier.config.")) for name in names)
    return configured or '"prettier"' in (edits.read("package.json") or "")


def init(
    ws: Workspace,
    *,
    workflow: str | None = None,
    source: str | None = None,
    host_model: bool | None = None,
    judge: bool | None = None,
    dry_run: bool = False,
) -> Written:
    found, edits = detect(ws), Edits(ws)
    workflow = workflow or found.workflow
    workflow = choice("workflow", _ALIASES.get(keyword(workflow), workflow), WORKFLOWS)
    is_team = workflow == "pull-request"
    if workflow != found.workflow or not edits.exists(CONFIG_PATH):
        _set_workflow(edits, workflow)
        if is_team and "refresh_minutes" not in (edits.read(CONFIG_PATH) or ""):
            edits.set_lines(CONFIG_PATH, [f"refresh_minutes: {REFRESH_MINUTES}"], remove=False)
            if not dry_run:
                ws.note(
                    "An agent's session will fetch the team's rules in the background, at most "
                    f"every {REFRESH_MINUTES} minutes: `refresh_minutes: 0` in {CONFIG_PATH} "
                    "stops that."
                )
    sources.record(edits, source, detect=True)
    for target in [*found.targets, "merge-driver"]:
        if is_team or target not in CI_FILES:
            _plan_one_of_many(edits, target, source)

    if not dry_run:
        _note_missing_server(ws, found.targets)
        note_disabled_hooks(ws, found.targets)
    if not set(found.targets) & set(HOSTS):
        edits.next_steps.append(
            f"No agent was detected: run `gitlearn install AGENT` ({', '.join(HOSTS)})."
        )
    if host_model is not None:
        edits.configure("gitlearn.model", "host" if host_model else "none")
    elif found.can_offer_model:
        edits.next_steps.append(f"{HOST_MODEL_OFFER} To use it: `git config gitlearn.model host`.")
    if judge is not None:
        edits.configure("gitlearn.judge", "true" if judge else "false")
    # The last step is the one that `init` calls "Next".
    share = " and get them onto the default branch" if is_team else ""
    edits.next_steps.append(f"Commit these files{share}. Then work as usual: {WHAT_FOLLOWS}")
    return edits.finish(dry_run)


def needs_commit(ws: Workspace, written: Written) -> bool:
    """In a repository that a teammate set up, `init` changes only the person's own settings."""
    files = [edit.path for edit in written.changes if not edit.path.startswith("git config ")]
    files = [path for path in files if not os.path.isabs(path)]
    return bool(files and set(files) - set(worktree.ignored(ws.git, files)))


def _plan_one_of_many(edits: Edits, target: str, source: str | None) -> None:
    try:
        plan(edits, target, False, source)
    except GitlearnError as error:
        error.message += "\nNothing was written. `gitlearn install TARGET` sets up one at a time."
        raise


def _set_workflow(edits: Edits, workflow: str) -> None:
    text, replaced = _WORKFLOW_SETTING.subn(rf"\1 {workflow}", edits.read(CONFIG_PATH) or "")
    if replaced:
        edits.put(CONFIG_PATH, text)
    else:
        edits.set_lines(CONFIG_PATH, [f"workflow: {workflow}"], remove=False)
