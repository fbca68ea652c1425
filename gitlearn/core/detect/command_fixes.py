"""Commands that failed and then worked in a plainly changed form."""

from __future__ import annotations

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

from gitlearn.core.detect.failures import error_line, looks_failed
from gitlearn.core.model import Draft
from gitlearn.core.tools import interchangeable
from gitlearn.core.transcript import WINDOW, Turn

_MAX_COMMAND_CHARS = 200

_LOOKS_ONLY = re.compile(
    r"(?:ls|cat|head|tail|less|grep|egrep|rg|find|fd|tree|which|type|command|pwd|cd|echo|wc|stat"
    r"|file|env|printenv|diff|jq|awk|ps|du|df|man|test|sed -n"
    r"|git (?:status|log|diff|show|grep|blame|ls-files))(?: |$)|.* --(?:help|version)$"
)
_READING_TOOL = re.compile(r"read|grep|glob|search|fetch|view|list|todo|plan|^ls$", re.I)
# These get past a check, or past the command's own work, and so teach the wrong thing.
_BYPASS = re.compile(
    r"(?:^| )(?:sudo|doas|-[a-z]?f|(?-i:-D)|--(?:force|no-verify|no-gpg|skip|ignore|insecure"
    r"|allow|unsafe|break-system|legacy-peer|no-check|no-sandbox|no-deps|no-cov|no-strict"
    r"|no-frozen|disable|trusted-host|privileged|admin|hard|exit-zero|pass-?with-?no|dangerously"
    r"|accept-|auto-approve|overwrite|no-lock)\S*"
    r"|-Dskip\S*)(?= |$)"
    r"|\b\w{0,30}(?:SKIP|HUSKY|NO_VERIFY|INSECURE|UNAUTHORIZED|ALLOW|DISABLE|IGNORE|BREAK_SYS)"
    r"\w{0,30}=|(?:verify|gpgsign|strict-ssl|lock|check|validate)=false",
    re.I,
)
# A destructive command that failed may have been stopped on purpose, so no way round is taught.
_DESTROYS = re.compile(
    r"\b(?:rm|rmi|rmdir|rb|delete|destroy|drop|prune|purge|reset|truncate|wipe|kill)\b(?<!--rm)"
)
# These change what is run or shown, not whether it can work.
_SELECTS_OR_REPORTS = re.compile(
    r"-(?:[kmtxsquhngep]|v+|run|Dtest)|--(?:deselect|lf|last-failed|grep|filter|only|exclude|select"
    r"|test\S*|spec|lib|package|maxfail|bail|verbose|quiet|silent|debug|tb|help|version|dry-run"
    r"|collect-only|list|no-run|fix|write|update\S*|snapshot-update|reruns|retry|retries)"
)
_CREDENTIAL = re.compile(r"token|secret|passw|api.?key|access.?key|://[^/ ]{1,80}@", re.I)
_TRANSIENT = re.compile(
    r"timed? ?out|temporar|try again|rate limit|ECONNRESET|EAI_AGAIN|connection reset|interrupted"
    r"|could not resolve host|\b(?:429|50[234])\b",
    re.I,
)
_FAILED_TEST = re.compile(r"assert|\d failed|^FAIL", re.I)
_RUNNER = re.compile(
    r"(?:uv|poetry|pipenv|pdm|hatch|pixi|conda|pipx|bun) run(?: -\S+(?: \S+)?)*|uvx|npx|bunx|yarn"
    r"|(?:bundle|pnpm|npm|yarn|mise) exec(?: --)?|pnpm|uv|\S*python[\d.]* -m|xvfb-run(?: -a)?"
    r"|docker[ -]compose (?:exec|run)(?: -\S+)* \S+|nix develop -c|dotenv(?: run)?(?: --)?"
    r"|bash|sh|node|python3?"
)
_INTERPRETED = re.compile(r"(?:python[\d.]*|node|ruby|bash|sh) [\w./]\S*\.\w+")
_SETUP = re.compile(r"(?:source|\.) \S+|(?:nvm|rvm) use\b.*|conda activate \S+")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_OUTPUT_FILTER = re.compile(r" 2>&1| \| (?:head|tail)(?: -n)?(?: -?\d+)?$")
_SAME_VERB = {"add": "install", "i": "install"}


@dataclass(frozen=True)
class _Command:
    """One program's invocation, and what came before it on the line."""

    shown: str
    directory: str
    setup: frozenset[str]
    words: list[str]


def error_fixes(turns: Sequence[Turn]) -> list[tuple[Turn, Draft]]:
    """Each fix once, with the turn in which the changed command worked."""
    found: dict[str, tuple[Turn, Draft]] = {}
    for at, turn in enumerate(turns):
        if turn.failed and turn.command:
            success = _next_success(turns[at + 1 : at + 1 + WINDOW])
            if success and (draft := _fix(turn, success)):
                found.setdefault(success.command or "", (success, draft))
    return list(found.values())


def _next_success(turns: Sequence[Turn]) -> Turn | None:
    """The next command to work, unless an edit or a person may be what made it work."""
    for turn in turns:
        if turn.role == "agent" or turn.failed:
            continue
        if not turn.command:
            if not _READING_TOOL.search(turn.tool or ""):
                return None
        elif not _only_looks(turn.command):
            return turn
    return None


def is_teachable(command: str) -> bool:
    """Whether a simple command does some work, and neither destroys nor gets past a check."""
    return not (_LOOKS_ONLY.match(command) or _BYPASS.search(command) or _DESTROYS.search(command))


def _only_looks(command: str) -> bool:
    command = re.sub(r"2>(?:&1|/dev/null)", "", command)
    parts = re.split(r"[|&;\n]+", command)
    return ">" not in command and all(_LOOKS_ONLY.match(part.strip()) for part in parts)


def _fix(failure: Turn, success: Turn) -> Draft | None:
    old, new = _parse(failure.command or ""), _parse(success.command or "")
    error = error_line(failure.text)
    if not (old and new and error) or old.directory != new.directory or _TRANSIENT.search(error):
        return None
    # A pipe hides the exit status.
    if "|" in (success.command or "") and looks_failed(success.text):
        return None
    if _CREDENTIAL.search(new.shown) or _BYPASS.findall(new.shown) != _BYPASS.findall(old.shown):
        return None
    if _DESTROYS.search(new.shown):
        return None
    title = _change(old, new, error)
    if not title:
        return None
    quoted = error.replace("`", "'")
    return Draft(
        body=f"Run `{new.shown}` instead of `{old.shown}`, which fails with `{quoted}`.",
        title=title,
        category="error-fix",
        source="auto",
        confidence=0.85 if _explains(error, old, new) else 0.8,
        evidence=error,
    )


def _parse(line: str) -> _Command | None:
    """None for exploration, and for any line too involved for a change to it to be plain."""
    line = _OUTPUT_FILTER.sub("", line.strip())
    if len(line) > _MAX_COMMAND_CHARS or re.search(r"[|;<>`\n]|\$\(|&$", line) or _only_looks(line):
        return None
    steps = [step.strip() for step in line.split("&&")]
    directory = steps.pop(0) if steps[0].startswith("cd ") else ""
    setup = {step.removeprefix("export ") for step in steps[:-1]}
    if not all(_SETUP.fullmatch(step) or _ASSIGNMENT.match(step) for step in setup):
        return None
    try:
        words = shlex.split(steps[-1].removeprefix("env "))
    except ValueError:
        return None
    variables = list(takewhile(_ASSIGNMENT.match, words))
    words = words[len(variables) :]
    if not words:
        return None
    return _Command(" && ".join(steps), directory, frozenset({*setup, *variables}), words)


def _change(old: _Command, new: _Command, error: str) -> str | None:
    """The change as a title, if it is of a kind that carries over to other tasks."""
    name = _name(old.words)
    if old.words == new.words:
        added = sorted(new.setup - old.setup)
        if not added:
            return None
        if all(map(_ASSIGNMENT.match, added)):
            return f"Set {', '.join(step.partition('=')[0] for step in added)} for {name}"
        return f"Run {' && '.join(added)} before {name}"
    # A test that fails and then passes under another runner or flag may only be flaky.
    if _FAILED_TEST.search(error):
        return None
    prefix = " ".join(new.words[: -len(old.words)])
    if new.words[-len(old.words) :] == old.words and _RUNNER.fullmatch(prefix):
        return f"Run {name} with {prefix}"
    if flags := _added_flags(old.words, new.words):
        script = _INTERPRETED.match(" ".join(old.words))
        return f"Pass {' '.join(flags)} to {script[0] if script else name}"
    if _swapped(old.words, new.words):
        return f"Use {_name(new.words)}, not {name}"
    return None


def _name(words: list[str]) -> str:
    """The program with its subcommand or module."""
    if words[1:2] in (["-m"], ["run"]):
        return " ".join(words[:3])
    if len(words) > 1 and words[1].isalpha():
        return " ".join(words[:2])
    return words[0]


def _added_flags(old: list[str], new: list[str]) -> list[str]:
    """The flags that `new` adds, if it adds nothing but flags and their values."""
    if old[0] != new[0]:
        return []
    remaining, flags, value_due = old[1:], [], False
    for word in new[1:]:
        if remaining[:1] == [word]:
            remaining, value_due = remaining[1:], False
        elif word.startswith("-"):
            flags.append(word.partition("=")[0])
            value_due = "=" not in word and word != "--"
        elif value_due and "::" not in word:
            value_due = False
        else:
            return []
    if remaining or any(map(_SELECTS_OR_REPORTS.fullmatch, flags)):
        return []
    return [flag for flag in flags if flag != "--"]


def _swapped(old: list[str], new: list[str]) -> bool:
    """The same work given to an equivalent program, or to the same one at another path."""
    before, after = _program(old[0]), _program(new[0])
    equivalent = interchangeable(before, after) or (before == after and "/" not in old[0])
    return old[0] != new[0] and equivalent and _work(old) == _work(new)


def _program(path: str) -> str:
    """`/usr/bin/python3.12` is `python3`."""
    return re.sub(r"(?<=3)\.\d+$", "", path.rpartition("/")[2])


def _work(words: list[str]) -> list[str]:
    return [
        _SAME_VERB.get(word, word) for word in words[1:] if word not in ("run", "compose", "pip")
    ]


def _explains(error: str, old: _Command, new: _Command) -> bool:
    """Whether the error names something that was changed."""
    before, after = (set(re.findall(r"\w[\w-]{2,}", command.shown)) for command in (old, new))
    return any(word in error for word in before ^ after)
