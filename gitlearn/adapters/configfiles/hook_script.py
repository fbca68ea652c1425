"""Adding gitlearn's block to a git hook's shell script, and taking it out, with all else kept."""

from __future__ import annotations

import re

from gitlearn.core.text import line_ending

SHEBANG = "#!/bin/sh\n"
_BLOCK = re.compile(r"(?ms)^# gitlearn:begin.*?^# gitlearn:end[^\n]*\n?")
_PATH_LINE = r'^ *PATH="\$PATH":.*\n'
# What versions 0.1 and 0.2 wrote: a heading, and the commands.
_EARLIER_HEADING = re.compile(
    rf"(?m)^# Written by `gitlearn install git-hooks`.*\n(?:{_PATH_LINE})?"
)
_EARLIER_COMMANDS = re.compile(
    r"(?m)^if command -v gitlearn >/dev/null 2>&1; then\n"
    r"(?:    gitlearn lint --staged --no-semantic \|\| exit\n)?"
    r'    exec gitlearn (?:lint --staged --no-semantic|check --staged|trailers "\$1")\nfi\n'
    r'(?:echo "gitlearn is not on your PATH, so [a-z ]+\." >&2\n)?'
)
# The lines that they asked people to copy into a hook of their own.
_COPIED = re.compile(
    r'gitlearn (?:lint --staged(?: --no-semantic)?(?: && gitlearn check --staged)?|trailers "\$1")'
)
# A line that ends like this needs the one after it.
_UNFINISHED = re.compile(r"(?:\b(?:then|do|else)|[{(&|\\])$")
# The first lines, which must stay first. husky 8 loads itself in one, and then reruns the script.
_OPENING = re.compile(r"(?:#!.*\n)?(?:\. .*husky\.sh.*\n)?")


def is_shell(text: str) -> bool:
    """git gives a script with no `#!` line to sh."""
    first = text.partition("\n")[0]
    return not first.startswith("#!") or bool(re.search(r"\b(?:ba|da|k|z|a)?sh\b", first))


def with_block(text: str, block: str) -> str:
    """The block goes first, since a script may end in `exec`, and its last line is its verdict."""
    rest = without_block(text, block).replace("\r\n", "\n")
    if "\n" not in rest:
        rest += "\n"
    plain = text.replace("\r\n", "\n")
    if (present := _BLOCK.search(plain)) and _is_unedited(present[0], block):
        # It stays where the person has it.
        rest = plain[: present.start()] + block + plain[present.end() :]
    else:
        opening = _OPENING.match(rest)
        cut = opening.end() if opening else 0
        rest = rest[:cut] + block + rest[cut:]
    return rest.replace("\n", line_ending(text))


def without_block(text: str, block: str) -> str:
    """Whatever gitlearn wrote and a person has edited since is theirs, and stays."""
    plain = text.replace("\r\n", "\n")
    rest = _BLOCK.sub(lambda found: "" if _is_unedited(found[0], block) else found[0], plain)
    if _EARLIER_COMMANDS.search(rest):
        rest = _EARLIER_HEADING.sub("", _EARLIER_COMMANDS.sub("", rest))
    kept, previous = [], ""
    for line in rest.splitlines(keepends=True):
        if not _COPIED.fullmatch(line.rstrip()) or _UNFINISHED.search(previous):
            kept.append(line)
            previous = line.rstrip() or previous
    rest = "".join(kept)
    return text if rest == plain else rest.replace("\n", line_ending(text))


def commands_in(text: str) -> set[str]:
    """The gitlearn commands that a script runs."""
    code = re.sub(r"(?m)^\s*#.*", "", text)
    return set(re.findall(r"gitlearn (lint|check|trailers)\b", code))


def _is_unedited(present: str, block: str) -> bool:
    """The PATH line differs from one installation to the next."""
    one, other = (re.sub(f"(?m){_PATH_LINE}", "", text, count=1) for text in (present, block))
    return one.strip() == other.strip()
