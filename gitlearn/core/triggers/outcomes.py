"""What is sure at some point of a shell line: which of its commands have run, passed or failed."""

from __future__ import annotations

from typing import NamedTuple

# Three bits for each command. Where two ways through the line join, `&` keeps what both know.
Known = int
# No way leads to this point, so joining it with another takes nothing away.
UNREACHABLE: Known = -1
RAN, PASSED, FAILED = range(3)
# Nothing is ever sure of the commands after these, which keeps the numbers short.
_FOLLOWED_COMMANDS = 1000


class Outcome(NamedTuple):
    """What is sure after part of a line, if its status is zero and if it is not."""

    passed: Known
    failed: Known

    @property
    def either(self) -> Known:
        return self.passed & self.failed

    def joined(self, other: Outcome) -> Outcome:
        return Outcome(self.passed & other.passed, self.failed & other.failed)


NOWHERE = Outcome(UNREACHABLE, UNREACHABLE)


def bit(position: int, fact: int) -> Known:
    return 1 << (3 * position + fact) if position < _FOLLOWED_COMMANDS else 0


def holds(known: Known, position: int, fact: int) -> bool:
    return known != UNREACHABLE and bool(known & bit(position, fact))
