"""Which enforced rules a tool call or a turn breaks. This gathers each worktree's facts."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

from gitlearn.adapters.git.repo_paths import RepoPaths
from gitlearn.core.hook_event import Edit
from gitlearn.core.triggers import commands, shell_files, steps
from gitlearn.core.triggers.added import Addition
from gitlearn.core.triggers.trigger import Action, Trigger
from gitlearn.core.triggers.violations import Facts, Violation, exemptions, has_run, violations
from gitlearn.workflows.agent import action as actions
from gitlearn.workflows.agent import places, record
from gitlearn.workflows.agent.action import ToolCall
from gitlearn.workflows.agent.session import Session
from gitlearn.workflows.enforce.refuse import Broken, Found

if TYPE_CHECKING:
    from gitlearn.stores.local.record import Record

# A folder with one of these has commands of its own.
_PROJECT_FILES = ("Makefile", "package.json", "pyproject.toml", "Cargo.toml", "go.mod", "justfile")


def of_call(session: Session, call: ToolCall, rules: list[Trigger]) -> Found:
    found = Found([], [])
    edits = _with_shell_text(session, call, rules)
    trees = [places.tree_of(session.repo, path) for path in [*call.folders, *call.written]]
    reached = list(dict.fromkeys([session.repo, *filter(None, trees), *edits]))
    work = None
    for tree in reached:
        action = call.action._replace(edits=edits.get(tree, []))
        facts = _facts(tree, call.folders[0])
        found.exempted.extend(exemptions(_blocking(rules), action, facts))
        for rule in rules:
            known = facts
            if rule.uses_record and _may_break(rule, action, facts):
                work = work or record.load(session)
                known = _with_record(facts, session.repo, work, rule)
            for violation in violations([rule], action, known):
                broken = _placed(session, tree, reached, violation)
                if broken and work and rule.needs:
                    broken = _with_doubt(broken, work, tree, known)
                if broken:
                    found.broken.append(broken)
    return found


def hidden_run(
    session: Session, call: ToolCall, rules: list[Trigger]
) -> tuple[Trigger, steps.Run] | None:
    """A step that is due, and that the call runs in such a way that the run cannot count."""
    work = None
    for rule in rules:
        runs = steps.runs(rule.needs, call.action.command or "") if rule.needs else []
        if not runs or runs[-1].status not in ("piped", "hidden"):
            continue
        # In `if pytest; then git push; fi`, the run already decides the command that needs it.
        if commands.matching(rule.commands, rule.unless, call.action.command or ""):
            continue
        tree = places.tree_of(session.repo, record.located(session, call, runs[-1].folder))
        if tree is None or any(run.status == "shown" for run in runs):
            continue
        work = work or record.load(session)
        facts = _with_record(_facts(tree, tree.root), session.repo, work, rule)
        # Asking as for a step at the finish covers the rule's paths and branches.
        step = rule._replace(commands=[], tools=[], adds=[])
        if violations([step], Action(is_finishing=True), facts) and not has_run(rule, facts):
            return rule, runs[-1]
    return None


def of_turn(
    session: Session, work: Record, changed: list[record.Changed], rules: list[Trigger]
) -> Found:
    found = Found([], [])
    by_root: dict[str, list[record.Changed]] = {}
    for file in changed:
        by_root.setdefault(file.root, []).append(file)
    for root, files in by_root.items():
        tree = next(places.trees_around(root))
        action = _finishing(files)
        facts = _facts(tree, root)
        by_path = {file.path: file for file in files}
        found.exempted.extend(exemptions(_blocking(rules), action, facts))
        for rule in rules:
            known = _with_record(facts, session.repo, work, rule) if rule.needs else facts
            for violation in violations([rule], action, known):
                # A step that is owed for an earlier turn was asked for then.
                if violation.path in by_path:
                    file = by_path[violation.path]
                    where = _where(session, tree, file.left_on)
                    outcome = _last_outcome(work, rule)
                    found.broken.append(Broken(violation, where, file.is_sure, outcome))
    return found


def _finishing(files: list[record.Changed]) -> Action:
    edits, changed = [], []
    for file in files:
        if file.before is None or file.after is None or file.is_ignored:
            changed.append(file.path)
        else:
            edits.append(Addition(file.path, file.before, file.after))
    return Action(edits=edits, changed=changed, is_finishing=True)


def _blocking(rules: list[Trigger]) -> list[Trigger]:
    return [rule for rule in rules if rule.enforce == "block"]


def _with_shell_text(session: Session, call: ToolCall, rules: list[Trigger]) -> actions.Edits:
    """The call's edits. A command has some if it shows the text that it writes, as in a heredoc."""
    command = call.action.command or ""
    has_text = command and (call.line.targets or "tee" in call.words)
    if not (has_text and any(rule.adds for rule in rules)):
        return call.edits
    edits = []
    for write in shell_files.writes(command):
        if write.text is not None:
            old = "" if write.how == "append" else None
            edits.append(Edit(record.located(session, call, write.path), old, write.text))
    return actions.additions(session.repo, call.folders[0], edits, is_done=False)


def _facts(tree: RepoPaths, start: str) -> Facts:
    try:
        folder = os.path.relpath(start, tree.root).replace(os.sep, "/")
    except ValueError:
        # On Windows, a folder on another drive has no relative path.
        folder = ".."
    home = os.path.expanduser("~").replace(os.sep, "/")
    return Facts(
        folder, branch=tree.branch(), worktrees=tree.worktrees(), root=tree.root, home=home
    )


def _may_break(rule: Trigger, action: Action, facts: Facts) -> bool:
    """Whether anything in the record could make a difference. Reading it may start git."""
    anywhere = rule if rule.protects_paths else rule._replace(scope=[])
    return bool(violations([anywhere], action, facts))


def _with_record(facts: Facts, repo: RepoPaths, work: Record, rule: Trigger) -> Facts:
    files = {}
    for path, file in work.files.items():
        counts = file.is_changed and (rule.protects_paths or not file.is_ignored)
        if counts and file.root == facts.root:
            files[places.inside(facts.root, path)] = file
    covered = [path for path in files if rule.covers(path)]
    ran = {}
    for need in rule.needs:
        results = []
        for folder, result in work.ran.get(need, {}).items():
            is_in_tree = _is_in(repo, facts.root, folder)
            if is_in_tree and not _is_beside(facts.root, folder, rule, covered):
                results.append(tuple(result))
        # A failure takes back an earlier pass.
        if results and max(results)[1] == "passed":
            ran[need] = float(max(results)[0])
    last_run = max(ran.values(), default=0)
    edited = {path: file.changed_at(last_run) for path, file in files.items()}
    return facts._replace(edited=edited, ran=ran)


def _is_in(repo: RepoPaths, root: str, path: str) -> bool:
    tree = places.tree_of(repo, path) if path.startswith(root) else None
    return tree is not None and tree.root == root


def _is_beside(root: str, folder: str, rule: Trigger, changed: list[str]) -> bool:
    """Whether a run was in one project of a monorepo, and the changes are all in others like it."""
    name = places.inside(root, folder)
    if name == "." or not (rule.scope and changed) or rule.covers(f"{name}/-"):
        return False
    marks = [mark for mark in _PROJECT_FILES if os.path.exists(os.path.join(folder, mark))]

    def is_in_another(path: str) -> bool:
        if path.startswith(f"{name}/"):
            return False
        for above in _folders(path):
            if any(os.path.exists(os.path.join(root, above, mark)) for mark in marks):
                return True
        return False

    return all(map(is_in_another, changed))


def _folders(path: str) -> Iterator[str]:
    while path := path.rpartition("/")[0]:
        yield path


def _placed(
    session: Session, tree: RepoPaths, reached: list[RepoPaths], violation: Violation
) -> Broken | None:
    """The violation, unless it is another worktree's to report, or another repository's."""
    is_home = tree == session.repo and not session.is_visit
    if violation.kind in ("tool", "limit"):
        return Broken(violation) if tree == session.repo else None
    path = os.path.normpath(os.path.join(tree.root, violation.path))
    holder = places.tree_of(session.repo, path)
    if holder == tree:
        return Broken(violation, _where(session, tree, None))
    if violation.kind != "command" or holder in reached or not is_home:
        return None
    # What is done in another repository may be none of this team's business.
    in_other_repository = holder is None and any(places.trees_around(path))
    return Broken(violation, is_sure=not in_other_repository)


def _with_doubt(broken: Broken, work: Record, tree: RepoPaths, facts: Facts) -> Broken:
    """A step may not be due at all, if all that changed since it passed may be a person's."""
    rule = broken.violation.rule
    last_run = max(facts.ran.values(), default=0)
    since = [path for path, time in facts.edited.items() if time > last_run and rule.covers(path)]
    files = [work.files[os.path.join(tree.root, *path.split("/"))] for path in since]
    is_doubtful = bool(last_run and files) and not any(file.is_sure for file in files)
    is_sure = broken.is_sure and not is_doubtful
    return broken._replace(is_sure=is_sure, last_outcome=_last_outcome(work, rule))


def _last_outcome(work: Record, rule: Trigger) -> str:
    outcomes = [work.last_outcome[need] for need in rule.needs if need in work.last_outcome]
    return outcomes[-1] if outcomes else ""


def _where(session: Session, tree: RepoPaths, branch: str | None) -> str:
    if branch:
        return f" on the branch {branch}"
    return f" in {tree.root}" if tree != session.repo or session.is_visit else ""
