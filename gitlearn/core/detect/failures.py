"""What a command's output says about how it ended."""

from __future__ import annotations

import re

_EXIT_CODE = re.compile(
    r"^[\[(]?(?:(?:process|command) )?exit(?:ed)?(?: with)?(?: code| status)?:? (-?\d{1,5})\b",
    re.I | re.M,
)
# Lines that only a failure prints, unlike a mention of the word "error".
_FAILURE = re.compile(
    r"^(?:E {2,})?(?:[\w.]{0,60}(?:Error|Exception)(?::|$)|(?:[\w./-]{1,40}: )?"
    r"(?i:error|fatal)(?:\[\w{1,12}\])?:|npm (?:ERR!|error)|FAIL(?:ED)?\b| ?ERR_[A-Z]|make: \*\*\*)"
    r"|command not found|: not found$|No module named|: Permission denied"
    r"|: No such file or directory|is not recognized as|\b[1-9]\d{0,5} failed\b",
    re.M,
)
_COMPLAINT = re.compile(
    r"error|fail|fatal|cannot|can't|could not|couldn't|unable|not found|no such|denied|missing"
    r"|must|require|invalid|unknown|unsupported|not set",
    re.I,
)
_ENDS = 2_000


def exit_code(output: str) -> int | None:
    """The status that a harness printed before or after the output."""
    found = _EXIT_CODE.search(output[:300]) or _EXIT_CODE.search(output[-100:])
    return int(found[1]) if found else None


def looks_failed(output: str) -> bool:
    """For transcripts that record no status."""
    code = exit_code(output)
    if code is not None:
        return code != 0
    return bool(_FAILURE.search(output[:_ENDS]) or _FAILURE.search(output[_ENDS:][-_ENDS:]))


def error_line(output: str) -> str | None:
    """The line that best says what went wrong."""
    lines = [line.strip() for line in output.splitlines() if not _EXIT_CODE.match(line)]
    for pattern in (_FAILURE, _COMPLAINT):
        for line in lines:
            if pattern.search(line):
                return line[:200].rstrip()
    return None
