"""The triggers that a rule's code spans imply. They only ever remind."""

from __future__ import annotations

import re
from typing import NamedTuple

from gitlearn.core.text import CODE_SPAN
from gitlearn.core.tools import TOOLS
from gitlearn.core.triggers import commands, runners

MAX_SPANS = 20
_FILE = r"[\w.*/@-]*(?:/[\w.*@-]*|[\w*]\.[a-z]{1,5})|\.[a-z][\w.-]+"
_NAME = r"@?[A-Za-z_][\w.]*[\w](?:\(|$)"
# A plain word is in too much code to mean that a rule about it applies.
_DISTINCTIVE = r"[a-z][A-Z]|\w[_.]\w|[(@]"


class Implied(NamedTuple):
    paths: list[str]
    commands: list[str]
    adds: list[str]


def spans(text: str) -> list[str]:
    found = (span.strip("`").strip() for span in re.findall(CODE_SPAN, text))
    return list(dict.fromkeys(filter(None, found)))[:MAX_SPANS]


def is_path(span: str) -> bool:
    return bool(re.fullmatch(_FILE, span) and re.search("[A-Za-z]", span))


def implied(text: str) -> Implied:
    found = Implied([], [], [])
    for span in spans(text):
        if is_path(span):
            # Authors write paths from wherever they are, so one may start in any folder.
            found.paths.append("**/" + span.removeprefix("./").removeprefix("**/").lstrip("/"))
        if command := command_in(span):
            found.commands.append(command)
        elif (name := re.match(_NAME, span)) and re.search(_DISTINCTIVE, name[0]):
            found.adds.append(name[0])
    return found


def command_in(span: str) -> str | None:
    """A span's program and subcommands, if it reads as a command."""
    head = re.match(r"(?:\./)?[a-z][\w./-]*(?: [a-z][a-z:-]*(?= |$)){0,2}(?= |$)", span)
    if not head or re.search(r"\s[=:]|[(){}]", span) or commands.why_never(head[0]):
        return None
    is_tool = runners.names_of(head[0])[1] in TOOLS
    return head[0] if " " in head[0] or is_tool or span.startswith(f"{head[0]} -") else None
