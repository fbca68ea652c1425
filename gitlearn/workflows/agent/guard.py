"""Tool calls that only a person may decide on: changing the rules, or switching them off.

This stops accidents and eager agents. A script or a library call hides any of it.
Every tool call loads this module, so git and the shell parser are imported only once a call may
concern it.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from gitlearn.adapters.files import head_of
from gitlearn.adapters.hosts import HOSTS
from gitlearn.core.hook_event import REFUSAL_MARK, HookEvent, Reply
from gitlearn.core.text import one_line
from gitlearn.core.triggers.shell_paths import ROOT
from gitlearn.workflows.agent import action, places
from gitlearn.workflows.agent.session import Session

# What each of gitlearn's commands decides: always, or with one of the flags.
_COMMANDS = {
    "accept": "accept a proposal",
    "reject": "reject a proposal",
    "retire": "retire a rule",
    "edit": "change a rule",
    "graduate": "move a rule",
    "pause": "pause a rule",
    "pr": "send proposals to the team",
    "init": "set up gitlearn",
    "review --edit": "accept a proposal",
    "capture --accept --personal": "make a rule without review",
    "import --accept --personal": "make a rule without review",
    "capture --history": "send past sessions to a model",
    "check --history": "send past sessions to a model",
    "install --remove": "switch gitlearn's hooks off",
}
_CHANGE_RULES = "change the rules"
_CHANGE_SETTINGS = "change gitlearn's settings in this clone"
_SWITCH_OFF = "switch gitlearn's hooks off"
_CONFIG_READING = {"get", "list", "--get", "--get-all", "--get-regexp", "--list", "-l"}
_CONFIG_REMOVING = {"unset", "--unset", "--unset-all", "remove-section", "--remove-section"}
_SETTINGS_FILES = (
    "settings.json",
    "settings.local.json",
    "hooks.json",
    "config.json",
    "config.toml",
    "gitlearn.json",
    "gitlearn.js",
)
# A call that concerns the guard has one of these in its command or its paths.
_SIGNS = ("learn", "update-ref", "gitconfig", ".git/config", ".git\\config", *_SETTINGS_FILES)
# The ways in which hosts' settings turn hooks off without removing them.
_OFF_SWITCHES = (
    r'"disableAllHooks"\s*:\s*true|disableAllHooks\s*=\s*true|hooks\s*=\s*false|GITLEARN_NESTED'
    r'|"hooksConfig"\s*:\s*\{[^}]*("enabled"\s*:\s*false|gitlearn)'
    r"|\[hooks\.state[^\]]*\][^\[]*enabled\s*=\s*false"
)


class _FileChange(NamedTuple):
    # Absolute. It may be a folder that is removed.
    path: str
    before: str
    # None where the call does not show what the file will hold.
    after: str | None
    # Whether git puts it back as it was committed.
    is_restored: bool = False


def ask_person(session: Session, instruction_files: list[str]) -> Reply | None:
    """The question for the person, if the tool call needs their yes.

    `instruction_files` are those on which an enforced line depends, from the repository's root.
    """
    return _about_rules_and_settings(session) or _about_enforced_lines(session, instruction_files)


def _about_enforced_lines(session: Session, names: list[str]) -> Reply | None:
    event = session.event
    text = " ".join([event.command or "", *(edit.path for edit in event.edits)])
    signs = {name.rpartition("/")[2] for name in names}
    if not (names and ("*.md" in text or any(sign in text for sign in signs))):
        return None
    edited = _edited_files(session, names)
    if not edited:
        return None
    from gitlearn.workflows.agent import enforced_lines

    return enforced_lines.ask_person(session, edited)


def _edited_files(session: Session, names: list[str]) -> dict[str, str | None]:
    """What each of these files will hold after the call. None where the call does not show it."""
    from glob import glob

    root = session.repo.root
    guarded = {_absolute(root, name) for name in names}
    edited: dict[str, str | None] = {}
    for change in _file_changes(session):
        if change.is_restored:
            continue
        written = {change.path, *map(os.path.realpath, glob(change.path))}
        for place in guarded & written:
            name = places.inside(root, place)
            text = action.text_of(place).strip()
            # The host may still place an edit whose old text is not quite in the file.
            after = change.after if change.before.strip() == text else None
            # A later write of the same command does not undo what an earlier one removed.
            if name not in edited or text in (edited[name] or ""):
                edited[name] = after
            else:
                edited[name] = None
    return edited


def _about_rules_and_settings(session: Session) -> Reply | None:
    command = session.event.command or ""
    if not _may_concern(session.event):
        return None
    for what in _decisions(session):
        if what == _CHANGE_RULES and _is_reviewed_in_pull_requests(session):
            continue
        if command:
            call = f"run `{one_line(command, 300)}`"
        else:
            call = f"edit {', '.join(dict.fromkeys(edit.path for edit in session.event.edits))}"
        refusal = f"{REFUSAL_MARK} This call was not run: only a person may {what}. "
        refusal += f"If they want it, ask them to {call} themselves."
        if what == _CHANGE_RULES:
            refusal += ' To propose a rule, run `gitlearn capture "TEXT"`.'
        question = f"gitlearn: only a person may {what}. Let the agent {call}?"
        return Reply(refusal=refusal, question=question)
    return None


def _may_concern(event: HookEvent) -> bool:
    """A quick test that most calls fail, so that they need no parser."""
    if not (event.command or event.edits):
        return False
    text = " ".join([event.command or "", *(edit.path for edit in event.edits), ""])
    if ".gitlearn" in event.directory or any(sign in text for sign in _SIGNS):
        return True
    # A whole folder of a host's, as in `rm -r .claude`.
    names = [word.strip("'\"/;").rpartition("/")[2] for word in text.split()]
    return any(name == "hooks" or name.removeprefix(".") in HOSTS for name in names)


def _decisions(session: Session) -> Iterator[str]:
    from gitlearn.core.triggers import shell

    for command in shell.parse(session.event.command or ""):
        for words in command.forms:
            if what := _command_decides(words):
                yield what
    for change in _file_changes(session):
        if what := _change_decides(session, change):
            yield what


def _is_reviewed_in_pull_requests(session: Session) -> bool:
    """Then an edit of the rules is a proposal like any other, and takes effect once merged."""
    from gitlearn.stores.workspace import within

    return within(
        session.repo.root,
        lambda ws: ws.config.workflow == "pull-request",
        session.notes.append,
        hurried=True,
    )


def _command_decides(words: list[str]) -> str | None:
    from gitlearn.core.triggers import runners

    program = runners.names_of(words[0])[1]
    rest = words[1:]
    while rest[:1] == ["-C"] or (program == "git" and rest[:1] == ["-c"]):
        rest = rest[2:]
    if not {"--help", "-h", "--dry-run"}.isdisjoint(rest):
        return None
    if program in ("gitlearn", "git-learn"):
        return _gitlearn_decides(rest)
    if program == "git" and rest[:1] == ["learn"]:
        return _gitlearn_decides(rest[1:])
    if program == "git":
        return _CHANGE_SETTINGS if _git_changes_settings(rest) else None
    if program in ("pip", "pipx", "uv") and "uninstall" in rest and "gitlearn" in rest:
        return "uninstall gitlearn"
    return None


def _gitlearn_decides(words: list[str]) -> str | None:
    for usage, what in _COMMANDS.items():
        name, *flags = usage.split()
        if words[:1] == [name] and (not flags or any(flag in words for flag in flags)):
            return what
    if words[:1] in (["capture"], ["import"]) and "--no-commit" in words:
        return _CHANGE_RULES
    return None


def _git_changes_settings(words: list[str]) -> bool:
    if words[:1] == ["update-ref"]:
        return any(word.startswith(("refs/gitlearn/", "refs/remotes/")) for word in words)
    if words[:1] != ["config"] or not _CONFIG_READING.isdisjoint(words):
        return False
    for position, word in enumerate(words):
        if word.lower().partition(".")[0] == "gitlearn":
            has_value = position + 1 < len(words)
            return has_value or not _CONFIG_REMOVING.isdisjoint(words)
    return False


def _file_changes(session: Session) -> Iterator[_FileChange]:
    from gitlearn.core.triggers import shell_files

    event = session.event
    for name, edits in action.by_file(event.edits).items():
        path = _absolute(event.directory, name)
        yield _FileChange(path, *action.applied(action.text_of(path), edits))
    start = os.path.join(event.directory, event.folder)
    for write in shell_files.writes(event.command or ""):
        path = _absolute(start, write.path.replace(ROOT, session.repo.root))
        before = action.text_of(path)
        after = None
        if write.how == "remove":
            after = ""
        elif write.text is not None:
            after = before + write.text if write.how == "append" else write.text
        yield _FileChange(path, before, after, write.how == "restore")


def _absolute(directory: str, path: str) -> str:
    return os.path.realpath(places.absolute(directory, path))


def _change_decides(session: Session, change: _FileChange) -> str | None:
    from gitlearn.core.layout import SUFFIX
    from gitlearn.stores.workspace import personal_root

    repo, path = session.repo, change.path
    if _is_inside(path, os.path.realpath(personal_root())):
        return "change their personal rules"
    if _is_inside(path, session.folder):
        return _CHANGE_SETTINGS
    if os.path.basename(path) == ".gitconfig" or path == os.path.join(repo.common_dir, "config"):
        old, new = (_gitlearn_section(text) for text in (change.before, change.after or ""))
        return _CHANGE_SETTINGS if old != new else None
    tree = places.tree_of(repo, path)
    if tree and (".gitlearn" in places.inside(tree.root, path).split("/") or path.endswith(SUFFIX)):
        return _CHANGE_RULES
    return _SWITCH_OFF if _switches_hooks_off(session, change) else None


def _gitlearn_section(config: str) -> list[str]:
    return "".join(re.findall(r"(?i)\[gitlearn\][^\[]*", config)).split()


def _switches_hooks_off(session: Session, change: _FileChange) -> bool:
    hook_files, folders = [], []
    for host in HOSTS.values():
        for name in filter(None, (host.hook_file, host.private_hook_file)):
            hook_files.append(_absolute(session.repo.root, name))
            folders.append(_absolute(session.repo.root, name.partition("/")[0]))
        if host.user_hook_file:
            hook_files.append(_absolute(host.home, host.user_hook_file))
            folders.append(_absolute(host.home, "."))
    if change.after == "" and os.path.isdir(change.path):
        removed = [file for file in hook_files if _is_inside(file, change.path)]
        return any("gitlearn" in head_of(file) for file in removed)
    is_settings = os.path.basename(change.path) in _SETTINGS_FILES
    if not (is_settings and any(_is_inside(change.path, folder) for folder in folders)):
        return False
    if change.after is None:
        command = session.event.command or ""
        return "gitlearn" in change.before or bool(re.search(_OFF_SWITCHES, command))
    loses_a_line = change.after.count("gitlearn") < change.before.count("gitlearn")
    old, new = (len(re.findall(_OFF_SWITCHES, text)) for text in (change.before, change.after))
    return loses_a_line or new > old


def _is_inside(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder + os.sep)
