"""Keeping users' words from acting on a forge, which obeys commit messages and descriptions.

Each change is one visible character, and can be undone.
"""

from __future__ import annotations

import re

_CLOSING = r"\b(?:clos|fix|resolv|implement|reopen)(?:e|es|ed|s|ing)?:?"
_ISSUE = r"(?:issues? +)?(?:[\w./-]*[#!]\d|https?://|[A-Z]\w+-\d|GH-)"
_SKIP = r"(?:skip|no)[ _-](?:ci|actions|cd|netlify|pipeline)|(?:ci|actions|netlify)[ _-]skip"


def inert(text: str, *, mentions: bool = True) -> str:
    text = re.sub(rf"(?i)({_CLOSING}) *(?={_ISSUE})", r"\1·", text)
    text = re.sub(rf"(?i)\[(?= *(?:{_SKIP}) *\])", "［", text).replace("*NO_CI*", "*NO·CI*")
    return re.sub(r"(?<!\w)@(?=\w)", "＠", text) if mentions else text


def restored(text: str) -> str:
    text = re.sub(rf"(?i)({_CLOSING})·", r"\1 ", text).replace("*NO·CI*", "*NO_CI*")
    return re.sub(rf"(?i)［(?= *(?:{_SKIP}) *\])", "[", text).replace("＠", "@")
