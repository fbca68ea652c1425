"""`install` for one target, and `init` for all that a repository shows signs of."""

from __future__ import annotations

import json
import os
import re
import shlex
import shutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from gitlearn.adapters import hosts
from gitlearn.core.config import CONFIG_PATH, WORKFLOWS, parse_config
from gitlearn.core.errors import GitlearnError, UsageError
from gitlearn.core.guards import refuse_secrets
from gitlearn.core.layout import SUFFIX
from gitlearn.stores.workspace import Workspace
from gitlearn.workflows import sync
from gitlearn.workflows.connect import pre_commit
from gitlearn.workflows.connect.edits import Edits, Written
from gitlearn.workflows.drafts import choice

# Where each template goes.
CI_FILES = {
    "github": ("github/lint.yml", ".github/workflows/gitlearn-lint.yml"),
    "github-capture": ("github/capture.yml", ".github/workflows/gitlearn-capture.yml"),
    "github-maintain": ("github/maintain.yml", ".github/workflows/gitlearn-maintain.yml"),
    "gitlab": ("gitlab/gitlearn.yml", ".gitlab/gitlearn.yml"),
}
TARGETS = (*hosts.HOSTS, "pre-commit", "git-hooks", "merge-driver", "prettier", *CI_FILES)
_MARK = "Written by `gitlearn install"


@dataclass(frozen=True)
class Detected:
    targets: list[str]
    workflow: str


def template(name: str) -> str:
    """A file from hooks/, which is inside the package in a wheel and beside it in a checkout."""
    package = Path(__file__).parents[2]
    folder = package / "hooks" if (package / "hooks").is_dir() else package.parent / "hooks"
    return (folder / name).read_text(encoding="utf-8")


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
    for target in [choice("target", target, TARGETS) for target in targets] or TARGETS:
        _plan(edits, target, remove, source)
    return edits.finish(dry_run)


def detect(ws: Workspace) -> Detected:
    edits = Edits(ws)
    targets = hosts.detect(edits.exists)
    targets += ["pre-commit"] if edits.exists(pre_commit.CONFIG) else []
    if any(
        name.startswith((".prettier", "prettier.config.")) for name in os.listdir(ws.git.root)
    ) or ('"prettier"' in (edits.read("package.json") or "")):
        targets.append("prettier")
    kind = sync.forge_of(ws).kind if ws.remote else "other"
    targets += [kind] if kind in CI_FILES else []
    workflow = parse_config((edits.read(CONFIG_PATH) or "").encode())[0].workflow
    return Detected([*targets, "merge-driver"], workflow)


def init(
    ws: Workspace, *, workflow: str | None = None, source: str | None = None, dry_run: bool = False
) -> Written:
    found, edits = detect(ws), Edits(ws)
    aliases = {"solo": "local", "team": "pull-request"}
    workflow = choice(
        "workflow", aliases.get((workflow or "").lower(), workflow or found.workflow), WORKFLOWS
    )
    _set_workflow(edits, workflow, found.workflow)
    for target in found.targets:
        if target not in CI_FILES or workflow == "pull-request":
            _plan(edits, target, False, source)
    if not set(found.targets) & set(hosts.HOSTS):
        edits.next_steps.append(
            f"No agent was detected: run `gitlearn install {'|'.join(hosts.HOSTS)}`."
        )
    share = " and push them to the default branch" if workflow == "pull-request" else ""
    edits.next_steps.append(
        f'Commit these files{share}, then try `gitlearn capture "Your first rule."`.'
    )
    return edits.finish(dry_run)


def _set_workflow(edits: Edits, workflow: str, current: str) -> None:
    text = edits.read(CONFIG_PATH)
    if text is None or workflow != current:
        new, replaced = re.subn(
            r"(?mi)^(\ufeff?workflow[ \t]*:)[ \t]*[^\s#]*", rf"\1 {workflow}", text or ""
        )
        if replaced:
            edits.put(CONFIG_PATH, new)
        else:
            edits.set_lines(CONFIG_PATH, [f"workflow: {workflow}"], remove=False)


def _plan(edits: Edits, target: str, remove: bool, source: str | None) -> None:
    steps: list[str] = []
    if target in hosts.HOSTS:
        for path, text in hosts.settings_edits(target, edits.read, remove).items():
            edits.put(path, text)
        steps = [hosts.next_step(target)]
        steps += (
            []
            if shutil.which("gitlearn")
            else ["Put gitlearn on your PATH, where agents look for it."]
        )
    elif target in CI_FILES:
        steps = _ci(edits, target, remove, source)
    elif target == "prettier":
        # Prettier's blank lines hide entries from AgentUse, and make exports look out of date.
        edits.set_lines(
            ".prettierignore",
            [f"*{SUFFIX}", "**/rules/gitlearn/", "**/instructions/gitlearn/"],
            remove,
        )
    else:
        steps = {"pre-commit": _pre_commit, "git-hooks": _git_hooks, "merge-driver": _merge_driver}[
            target
        ](edits, remove)
    edits.next_steps += [] if remove else steps


def _this_program() -> str:
    """A command that runs this very installation, whatever PATH is."""
    script = shutil.which("gitlearn", path=os.path.dirname(sys.executable))
    words = [script] if script else [sys.executable, "-m", "gitlearn"]
    return shlex.join(Path(word).as_posix() for word in words)


def _pre_commit(edits: Edits, remove: bool) -> list[str]:
    """Local hooks that run the installed gitlearn, so they need no URL and no environment."""
    text = edits.read(pre_commit.CONFIG) or ""
    block, steps = (
        template("pre-commit-config.yaml"),
        ["Run `pre-commit install -t pre-commit -t commit-msg`."],
    )
    if not shutil.which("gitlearn"):
        block = re.sub(
            r"entry: gitlearn(.*)", lambda m: f"entry: {json.dumps(_this_program() + m[1])}", block
        )
        steps.append(
            "gitlearn is not on PATH, "
            f"so {pre_commit.CONFIG} names it by a path that is yours alone."
        )
    new = pre_commit.without_hooks(text) if remove else pre_commit.with_hooks(text, block)
    if new != text:
        edits.put(pre_commit.CONFIG, new or None)
    return steps


def _git_hooks(edits: Edits, remove: bool) -> list[str]:
    git = edits.ws.git
    folder = os.path.normpath(os.path.join(git.root, git.text("rev-parse", "--git-path", "hooks")))
    shared = git.text("config", "--show-scope", "core.hooksPath", ok=(0, 1)).startswith(
        ("global", "system")
    )
    everywhere = shared and not folder.startswith(git.root + os.sep)
    for name, line in (
        ("pre-commit", "gitlearn lint --staged"),
        ("commit-msg", 'gitlearn trailers "$1"'),
    ):
        path = os.path.join(folder, name)
        present = edits.read(path)
        ours = present is not None and _MARK in present
        if remove:
            edits.put(path, None if ours else present)
        elif (present is not None and not ours and line not in present) or everywhere:
            why = "serves all your repositories" if everywhere else "exists already"
            raise GitlearnError("exists", f"{path} {why}: add the line `{line}` to it yourself.")
        elif present is None or ours:
            script = template(name)
            if folder.startswith(git.common_dir + os.sep):
                # A program that commits from its own window may not have your shell's PATH.
                here = shlex.quote(os.path.dirname(sys.executable))
                script = script.replace("\nif ", f'\nPATH="$PATH":{here}\nif ', 1)
            edits.put(path, script)
    return []


def _merge_driver(edits: Edits, remove: bool) -> list[str]:
    ws = edits.ws
    own = {agent.collection or "/" for agent in ws.snapshot(ws.head).layout.agents.values()}
    files = sorted(
        json.dumps(f"/{path}", ensure_ascii=False)
        for path in own
        if not path.endswith(("/", SUFFIX))
    )
    edits.set_lines(
        ".gitattributes",
        [f"{pattern} merge=gitlearn" for pattern in [f"*{SUFFIX}", *files]],
        remove,
    )
    edits.configure(
        "merge.gitlearn.driver", None if remove else f"{_this_program()} merge-driver %O %A %B %P"
    )
    return []


def _ci(edits: Edits, target: str, remove: bool, source: str | None) -> list[str]:
    """A file that is there already may have been edited, so only its source is ever changed."""
    refuse_secrets(source)
    if source and re.search(r"[\n\r$]", source):
        raise UsageError(
            "--source must be one pip requirement, such as git+https://HOST/gitlearn.git@TAG."
        )
    name, path = CI_FILES[target]
    present = edits.read(path)
    if remove:
        edits.put(path, None if _MARK in (present or "") else present)
        return []
    text = template(name) if present is None else present
    if source:
        text = re.sub(
            r"(?m)^([ \t]*GITLEARN_SOURCE:)[^\r\n]*", lambda m: f"{m[1]} {json.dumps(source)}", text
        )
    edits.put(path, text)
    unset = 'GITLEARN_SOURCE: ""' in text
    steps = (
        [f"Set GITLEARN_SOURCE in {path} to where CI can install gitlearn from."] if unset else []
    )
    return steps + (
        [f"Add `include: [{{local: {path}}}]` to .gitlab-ci.yml."] if target == "gitlab" else []
    )
