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
from gitlearn.adapters.git import config as git_config
from gitlearn.adapters.git.runner import Git
from gitlearn.adapters.hosts import HOSTS, settings
from gitlearn.adapters.templates import MARK, template
from gitlearn.core.errors import GitlearnError, UsageError
from gitlearn.core.guards.checks import refuse_secrets
from gitlearn.core.layout import SHARED, SUFFIX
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
_GIT_HOOKS = {
    "pre-commit": "gitlearn lint --staged && gitlearn check --staged",
    "commit-msg": 'gitlearn trailers "$1"',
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
    for path, text in settings.settings_edits(name, edits.read, remove, user).items():
        edits.put(path, text)
    steps = [
        f"Restart {host.title}, and trust its new hooks if it asks." if user else host.next_step
    ]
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
        block = re.sub(
            r"entry: gitlearn(.*)", lambda m: f"entry: {json.dumps(_this_program() + m[1])}", block
        )
        steps.append(
            "gitlearn is not on PATH, "
            f"so {pre_commit.CONFIG} names it by a path that is yours alone."
        )
    new = pre_commit.without_hooks(text) if remove else pre_commit.with_hooks(text, block)
    if not remove and pre_commit.hides(new, f"{SHARED}rule.md"):
        edits.ws.note(
            f"The top-level `files` or `exclude` of {pre_commit.CONFIG} hides {SHARED} from every "
            "hook: let it through, or learnings will not be linted."
        )
    if new != text:
        edits.put(pre_commit.CONFIG, new or None)
    if text and not new:
        # Without its config, pre-commit's own hooks fail every commit.
        edits.next_steps.append("Run `pre-commit uninstall -t pre-commit -t commit-msg`.")
    return steps


def _git_hooks(edits: Edits, remove: bool) -> list[str]:
    git = edits.ws.git
    folder = git_config.hooks_folder(git)
    for name, line in _GIT_HOOKS.items():
        path = os.path.join(folder, name)
        present = edits.read(path)
        ours = present is None or MARK in present
        advice = f"add the line `{line}` to it yourself."
        if not remove and folder.endswith(os.path.join(".husky", "_")):
            raise GitlearnError("exists", "husky runs your hooks", f"add `{line}` to .husky/{name}")
        if remove:
            edits.put(path, None if ours else present)
        elif _serves_other_repositories(git, folder):
            raise GitlearnError("exists", f"{path} serves all your repositories: {advice}")
        elif ours:
            edits.put(path, _hook_script(git, folder, name), executable=True)
        elif line.partition(" &&")[0] not in (present or ""):
            raise GitlearnError("exists", f"{path} exists already: {advice}")
    return []


def _serves_other_repositories(git: Git, folder: str) -> bool:
    shared = git_config.is_set_for_all_repositories(git, "core.hooksPath")
    return shared and not folder.startswith(git.root + os.sep)


def _hook_script(git: Git, folder: str, name: str) -> str:
    if not folder.startswith(git.common_dir + os.sep):
        return template(name)
    # A program that commits from its own window may not have your shell's PATH.
    here = shlex.quote(os.path.dirname(sys.executable))
    return template(name).replace("\nif ", f'\nPATH="$PATH":{here}\nif ', 1)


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
    refuse_secrets(source)
    if re.search(r"[\n\r$]", source):
        raise UsageError(
            "--source must be one pip requirement, such as git+https://HOST/gitlearn.git@TAG."
        )
    setting = r"(?m)^([ \t]*GITLEARN_SOURCE:)[^\r\n]*"
    return re.sub(setting, lambda match: f"{match[1]} {json.dumps(source)}", text)


_TOOLS = {
    "pre-commit": _pre_commit,
    "git-hooks": _git_hooks,
    "merge-driver": _merge_driver,
    "prettier": _prettier,
}
TARGETS = (*HOSTS, *_TOOLS, *CI_FILES)
