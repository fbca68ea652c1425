"""What installing or removing each target changes, and what is left for the user to do."""

from __future__ import annotations

import json
import os
import re
import shlex
import shutil
import sys
from pathlib import Path

from gitlearn.adapters.configfiles import pre_commit
from gitlearn.adapters.hosts import HOSTS, settings
from gitlearn.adapters.templates import MARK, template
from gitlearn.core.layout import SHARED, SUFFIX
from gitlearn.workflows.install import cloud, git_hooks
from gitlearn.workflows.install import source as sources
from gitlearn.workflows.install.edits import Edits

# Where each template goes.
CI_FILES = {
    "github": ("github/lint.yml", ".github/workflows/gitlearn-lint.yml"),
    "github-capture": ("github/capture.yml", ".github/workflows/gitlearn-capture.yml"),
    "github-maintain": ("github/maintain.yml", ".github/workflows/gitlearn-maintain.yml"),
    "gitea": ("gitea/lint.yml", ".gitea/workflows/gitlearn-lint.yml"),
    "gitea-capture": ("gitea/capture.yml", ".gitea/workflows/gitlearn-capture.yml"),
    "gitea-maintain": ("gitea/maintain.yml", ".gitea/workflows/gitlearn-maintain.yml"),
    "gitlab": ("gitlab/gitlearn.yml", ".gitlab/gitlearn.yml"),
}


def plan(edits: Edits, target: str, remove: bool, source: str | None, user: bool = False) -> None:
    before = edits.pending()
    if target in HOSTS:
        steps = _host(edits, target, remove, user)
    elif target in CI_FILES:
        steps = _ci(edits, target, remove, source)
    else:
        steps = _TOOLS[target](edits, remove)
    if not remove and edits.pending() != before:
        edits.next_steps += steps


def _this_program() -> str:
    """A command that runs this very installation, whatever PATH is."""
    script = shutil.which("gitlearn", path=os.path.dirname(sys.executable))
    words = [script] if script else [sys.executable, "-m", "gitlearn"]
    return shlex.join(Path(word).as_posix() for word in words)


def _host(edits: Edits, name: str, remove: bool, user: bool) -> list[str]:
    host = HOSTS[name]
    hook_files = settings.hook_files(host, user)
    had_hooks = edits.read(hook_files[0]) or ""
    for path, text in settings.settings_edits(name, edits.read, remove, user).items():
        edits.put(path, text)
    for path in hook_files:
        if remove and "gitlearn hook" in (edits.read(path) or ""):
            edits.note(f"{path} still runs gitlearn, in lines that you edited: take them out.")
    if "gitlearn hook" in had_hooks and edits.read(hook_files[0]) != had_hooks:
        steps = [host.step_after_update or f"Restart {host.title}."]
    elif user:
        steps = [f"Restart {host.title}, and trust its new hooks if it asks."]
    else:
        steps = [settings.first_steps(host, edits.read)]
    if host.private_hook_file and not (user or remove):
        edits.keep_untracked(host.private_hook_file)
    if not shutil.which("gitlearn"):
        steps.append("Put gitlearn on your PATH, where agents look for it.")
    return steps


def _prettier(edits: Edits, remove: bool) -> list[str]:
    """Prettier's blank lines hide entries from AgentUse, and make exports look out of date."""
    patterns = [f"*{SUFFIX}", "**/rules/gitlearn/", "**/instructions/gitlearn/"]
    edits.set_lines(".prettierignore", patterns, remove)
    return []


def _pre_commit(edits: Edits, remove: bool) -> list[str]:
    """Local hooks that run the installed gitlearn, so they need no URL and no environment."""
    text = edits.read(pre_commit.CONFIG) or ""
    block = template("pre-commit-config.yaml")
    steps = ["Run `pre-commit install -t pre-commit -t commit-msg`."]
    if not shutil.which("gitlearn"):
        steps.append("Put gitlearn on your PATH: until then these hooks check nothing.")
    new = pre_commit.without_hooks(text) if remove else pre_commit.with_hooks(text, block)
    if not remove and pre_commit.hides(new, f"{SHARED}rule.md"):
        edits.ws.note(
            f"The top-level `files` or `exclude` of {pre_commit.CONFIG} hides {SHARED} from every "
            "hook: let it through, or the rules will not be linted."
        )
    if new != text:
        edits.put(pre_commit.CONFIG, new or None)
    if text and not new:
        # Without its config, pre-commit's own hooks fail every commit.
        edits.next_steps.append("Run `pre-commit uninstall -t pre-commit -t commit-msg`.")
    return steps


def _merge_driver(edits: Edits, remove: bool) -> list[str]:
    agents = edits.ws.snapshot(edits.ws.head).layout.agents.values()
    own = {agent.collection for agent in agents if agent.collection}
    files = sorted(path for path in own if not path.endswith(("/", SUFFIX)))
    patterns = [f"*{SUFFIX}", *(json.dumps(f"/{path}", ensure_ascii=False) for path in files)]
    edits.set_lines(".gitattributes", [f"{each} merge=gitlearn" for each in patterns], remove)
    # If gitlearn is gone or fails, git would leave only our side in the file, with no markers.
    by_lines = "! grep -q '^<<<<<<< ' %A && git merge-file -L ours -L base -L theirs %A %O %B"
    driver = f"{_this_program()} merge-driver %O %A %B %P || {{ {by_lines}; }}"
    edits.configure("merge.gitlearn.driver", None if remove else driver)
    return []


def _ci(edits: Edits, target: str, remove: bool, source: str | None) -> list[str]:
    """A file that is there already may have been edited, so only its source is ever changed."""
    name, path = CI_FILES[target]
    present = edits.read(path)
    if remove:
        edits.put(path, None if MARK in (present or "") else present)
        return []
    text = template(name) if present is None else present
    if not source and 'GITLEARN_SOURCE: ""' in text:
        source = sources.recorded(edits)
    edits.put(path, _with_source(text, source) if source else text)
    steps = []
    if not source and 'GITLEARN_SOURCE: ""' in text:
        steps.append(f"Set GITLEARN_SOURCE in {path} to where CI can install gitlearn from.")
    if target == "gitlab":
        steps.append(f"Add `include: [{{local: {path}}}]` to .gitlab-ci.yml.")
        steps.append("If the pipeline has no job of its own, give gitlearn's `stage: test`.")
    if target.startswith("gitea") and edits.exists(".github/workflows"):
        steps.append("Move your other workflows to .gitea/workflows: Gitea reads only one folder.")
    return steps


def _with_source(text: str, source: str) -> str:
    setting = r"(?m)^([ \t]*GITLEARN_SOURCE:)[^\r\n]*"
    return re.sub(setting, lambda match: f"{match[1]} {json.dumps(source)}", text)


_TOOLS = {
    "pre-commit": _pre_commit,
    "git-hooks": git_hooks.plan,
    "merge-driver": _merge_driver,
    "prettier": _prettier,
    "cloud": cloud.plan,
}
TARGETS = (*HOSTS, *_TOOLS, *CI_FILES)
