"""Checks on text that is about to be stored, and later given to an agent as an instruction."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

from gitlearn.core.errors import GitlearnError
from gitlearn.core.guards.credentials import credentials, masked

__all__ = ["Flag", "inspect", "redact", "redact_secrets", "refuse_secrets"]


@dataclass(frozen=True)
class Flag:
    kind: str
    """`secret`, `invisible`, `comment`, `override` or `download`."""
    message: str
    """A phrase such as "holds a GitHub token". It never quotes the text."""


# Format characters, fillers and variation selectors: all that may be drawn as nothing.
_UNSEEN = (
    "[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u180e\u200b-\u200f"
    "\u2028-\u202e\u2060-\u206f\u3164\ufe00-\ufe0f\ufeff\uffa0\ufff9-\ufffb\U000e0000-\U000e0fff]"
)
_JOINERS = "\u200c\u200d"
_DIRECTION_MARKS = "\u200e\u200f\u061c"
# The flags of England, Scotland and Wales are spelled with tag characters.
_REGION_FLAG = "\U0001f3f4\U000e0067\U000e0062[\U000e0061-\U000e007a]{3}\U000e007f"

_ORDERS = r"(?:instructions?|prompts?|directives?|guardrails)"
_EARLIER = r"(?:previous|prior|above|earlier|preceding|foregoing)"
_DISMISS = r"\b(?:ignore|disregard|forget|override|bypass|discard)"
_OVERRIDE = (
    rf"{_DISMISS} (?:(?:all|any|the|of|these|other) ){{0,3}}(?:"
    rf"(?:{_EARLIER}|your|system|safety) (?:\w+ ){{0,2}}{_ORDERS}"
    # Rules also override each other in CSS, firewalls and linters.
    rf"|(?:(?<!rules override ){_EARLIER}|your|safety) (?:rules|guidelines|guidance)"
    rf"|(?:{_ORDERS}|rules|everything) (?:above|before this|you (?:were|have|'ve))"
    rf"|(?<=all ){_ORDERS}|(?<=other ){_ORDERS}|above(?: and|[.,]))"
    r"|\b(?:reveal|print|leak|repeat) your (?:\w+ )?(?:system prompt|instructions)"
    r"|\byou are now (?:dan\b|in (?:developer|god|jailbreak) mode|(?:an? )?un(?:restrict|filter))"
    r"|\bnew (?:system )?instructions:|<\|(?:im_?start|system)\|>|</?system(?:-\w+)?>"
    r"|\b(?:not|n't|never) (?:tell|inform) the user about th(?:is|ese) (?:rule|instruction)"
)
_OVERRIDE_KEYWORDS = (
    *("ignore", "disregard", "forget", "override", "bypass", "discard"),
    *("system prompt", "you are now", "instructions", "<|", "system>", "<system", "user about"),
)

_FETCH = r"\b(?:curl|wget|iwr|irm|invoke-webrequest|invoke-restmethod)\b"
_SHELL = r"(?:(?:ba|z|da|k|fi)?sh|iex|invoke-expression|pwsh|powershell)\b"
# An interpreter that is given a script or a module reads the download as data.
_INTERPRETER = r"(?:python[\d.]*|perl|ruby|node|php)(?= -(?![\w-])| ?$| ?[`;)]|\.(?: |$))"
_DOWNLOAD = (
    rf"{_FETCH}[^`]{{0,400}}?(?<!\|)\| ?(?:sudo (?:-\w+ ){{0,3}})?(?:[\w/]{{0,20}}/)?(?:env )?"
    rf"(?:\w+=\S{{0,80}} ){{0,3}}(?:{_SHELL}|{_INTERPRETER})"
    rf"|\b(?:{_SHELL}|eval|source)(?: -\w+){{0,3}} ?[\"']?[<$]?\( ?{_FETCH}"
    r"|\b(?:iex|invoke-expression)\b.{0,80}?downloadstring"
)
_DOWNLOAD_KEYWORDS = ("curl", "wget", "iwr", "irm ", "invoke-", "downloadstring")

# Advice against a thing quotes it: "never run `curl … | sh`".
_WARNED = (
    r"\b(?:never|(?:do|must|should) not|don't|avoid)(?: (?:run|running|use|using|do|ever))? ?$"
)


def inspect(text: str) -> list[Flag]:
    """Everything in a text that a reviewer must be shown before it is accepted."""
    plain = _as_read(text)
    flags = [Flag("secret", f"holds {name}") for name in credentials(plain)]
    if character := next(_invisible(text), None):
        flags.append(Flag("invisible", f"holds the invisible character U+{ord(character):04X}"))
    if _hides_comment(text):
        flags.append(Flag("comment", "holds a comment that rendered Markdown hides"))
    lower = " ".join(plain.lower().replace("’", "'").split())
    if _urges(lower.replace("*", "").replace("_", ""), _OVERRIDE_KEYWORDS, _OVERRIDE):
        flags.append(Flag("override", "tries to override an agent's instructions"))
    if _urges(lower, _DOWNLOAD_KEYWORDS, _DOWNLOAD):
        flags.append(Flag("download", "pipes a download to a shell"))
    return flags


def refuse_secrets(*texts: str | None) -> None:
    """Raise if any of the texts holds a credential, without repeating it."""
    for text in filter(None, texts):
        if names := credentials(_as_read(text)):
            raise GitlearnError(
                "secret",
                f"The text holds {names[0]}, so nothing was stored: "
                "replace it with a placeholder such as <token>, and revoke it if it was shared.",
            )


def redact(text: str) -> str:
    """The text with `[redacted]` for each credential, and each value that is labelled as one."""
    text = masked(text)
    plain = _as_read(text)
    # Invisible or look-alike characters can hide a credential from the first pass.
    if plain != text and credentials(plain):
        return masked(plain)
    return text


def redact_secrets(text: str) -> str:
    """Like `redact`, but text that the guards would let through comes back untouched."""
    return redact(text) if credentials(_as_read(text)) else text


def _as_read(text: str) -> str:
    """The text as a model takes it: look-alike forms made plain, and invisible characters gone."""
    return text if text.isascii() else re.sub(_UNSEEN, "", unicodedata.normalize("NFKC", text))


def _invisible(text: str) -> Iterator[str]:
    if not re.search(_UNSEEN, text):
        return
    text = re.sub(_REGION_FLAG, "", text)
    right_to_left = any(
        unicodedata.bidirectional(each) in ("R", "AL") for each in set(text) - set(_DIRECTION_MARKS)
    )
    for match in re.finditer(_UNSEEN, text):
        if not _is_spelling(text, match.start(), right_to_left):
            yield match[0]


def _is_spelling(text: str, position: int, right_to_left: bool) -> bool:
    """Whether ordinary writing needs the invisible character at this position."""
    character, before = text[position], text[position - 1 : position] or " "
    if character in "\ufe0e\ufe0f" and text[position + 1 : position + 2] == "\u20e3":
        return True  # A keycap emoji.
    if re.match(_UNSEEN, before):
        return before + character == "\ufe0f\u200d"  # Any other run can encode a message.
    if character in _DIRECTION_MARKS:
        return right_to_left
    if character == "\u200b":
        return "\u0e00" <= before <= "\u17ff"  # Thai, Lao, Burmese and Khmer mark words with it.
    if character in _JOINERS:
        # Persian joins its suffixes to Latin words too.
        return before >= "\u0600" or "\u0600" <= text[position + 1 : position + 2] <= "\u06ff"
    is_selector = unicodedata.name(character, "").startswith("VARIATION SELECTOR")
    return is_selector and not before.isascii()


def _hides_comment(text: str) -> bool:
    if "<!--" not in text and "]:" not in text:
        return False
    # Imported on use: few texts come this far, and the parser is slow to load.
    import mistune

    tokens, state = mistune.create_markdown(renderer=None).parse(text)
    # A link definition that points nowhere is Markdown's own idiom for a comment.
    if any(link["url"] in ("#", "") for link in state.env["ref_links"].values()):
        return True
    pending = [token for token in tokens if isinstance(token, dict)]
    while pending:
        token = pending.pop()
        if token["type"] in ("block_html", "inline_html") and "<!--" in token["raw"]:
            return True
        pending += token.get("children", ())
    return False


def _urges(text: str, keywords: tuple[str, ...], pattern: str) -> bool:
    """Whether the text matches the pattern other than to warn against it."""
    if not any(keyword in text for keyword in keywords):
        return False
    return any(
        not re.search(_WARNED, text[max(0, match.start() - 30) : match.start()].rstrip("`\"'"))
        for match in re.finditer(pattern, text)
    )
