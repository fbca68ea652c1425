"""Bytes to text, front matter and YAML, within stated limits."""

from __future__ import annotations

import re
from codecs import BOM_UTF8
from typing import Any

from gitlearn.core.errors import GitlearnError

MAX_FILE_BYTES = 16 * 2**20
MAX_YAML_CHARACTERS = 64 * 2**10
MAX_YAML_DEPTH = 20
MAX_YAML_ALIASES = 20


def decode(data: bytes, where: str) -> str:
    """The text of a file, without its byte order mark if it has one."""
    if len(data) > MAX_FILE_BYTES:
        raise GitlearnError(
            "too-large", f"{where} is over the limit of {MAX_FILE_BYTES >> 20} MiB: split it."
        )
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise GitlearnError(
            "encoding", f"{where} is not UTF-8 (line {line}): save it as UTF-8."
        ) from None


def encode_like(original: bytes | None, text: str) -> bytes:
    """The new text of a file as bytes, with a byte order mark if the file had one."""
    has_mark = original is not None and original.startswith(BOM_UTF8)
    return text.encode("utf-8-sig" if has_mark else "utf-8")


def split_front_matter(text: str) -> tuple[str | None, str]:
    """The raw front matter, if there is any, and the rest."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    opening = re.match(r"\s*---[ \t]*\n", text)
    if not opening:
        return None, text
    closing = re.compile(r"^(---|\.\.\.)[ \t]*$\n?", re.M).search(text, opening.end())
    if not closing:
        return None, text
    return text[opening.end() : closing.start()], text[closing.end() :]


def load_yaml(text: str, where: str, *, as_text: bool = False) -> Any:
    """`as_text` keeps every value as it was typed, where `1.10` or `0123` is no number."""
    import yaml

    try:
        _check_limits(text)
        _check_keys(yaml.compose(text, yaml.SafeLoader))
        return yaml.load(text, yaml.BaseLoader if as_text else yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        line = f" at line {error.problem_mark.line + 1}" if error.problem_mark else ""
        problem = f"is not valid YAML{line} ({error.problem}): correct it"
    except _Refused as error:
        problem = str(error)
    except (yaml.YAMLError, ValueError, LookupError, AttributeError) as error:
        # PyYAML lets plain errors out of its constructors, for `2026-13-45` or `!!bool x`.
        problem = f"is not valid YAML ({str(error).splitlines()[0]}): correct it"
    raise GitlearnError("config", f"{where} {problem}.")


class _Refused(Exception):
    pass


def _check_limits(text: str) -> None:
    import yaml

    if len(text) > MAX_YAML_CHARACTERS:
        raise _Refused(f"has over {MAX_YAML_CHARACTERS:,} characters of YAML: shorten it")
    depth = aliases = 0
    for event in yaml.parse(text, yaml.SafeLoader):
        if isinstance(event, yaml.CollectionStartEvent):
            depth += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            depth -= 1
        elif isinstance(event, yaml.AliasEvent):
            aliases += 1
        if depth > MAX_YAML_DEPTH:
            raise _Refused(f"nests over {MAX_YAML_DEPTH} levels deep: flatten it")
        if aliases > MAX_YAML_ALIASES:
            raise _Refused(f"has over {MAX_YAML_ALIASES} YAML aliases: write the values out")


def _check_keys(node: Any) -> None:
    """PyYAML lets the later of two equal keys win, which hides a bad merge."""
    if not node or node.id != "mapping":
        return
    seen = set()
    for key, _ in node.value:
        if str(key.value) in seen:
            line = key.start_mark.line + 1
            raise _Refused(f"sets '{key.value}' twice (line {line}): keep one")
        seen.add(str(key.value))
