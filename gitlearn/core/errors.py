"""The errors that a user can cause and fix. Anything else is a bug."""

from __future__ import annotations


class GitlearnError(Exception):
    """A refusal. The message says where, why and how to fix it; `code` is for scripts."""

    exit_code = 1

    def __init__(self, code: str, message: str, advice: str | None = None) -> None:
        """`advice` is given apart where some caller has other advice for the same problem."""
        self.code, self.problem, self.advice = code, message, advice
        self.message = f"{message}: {advice}." if advice else message
        super().__init__(self.message)


class UsageError(GitlearnError):
    """An argument that could never be right."""

    exit_code = 2

    def __init__(self, message: str) -> None:
        super().__init__("usage", message)


class MissingExtraError(GitlearnError):
    """An optional dependency is needed and absent."""

    def __init__(self, extra: str, purpose: str) -> None:
        message = f"{purpose} needs the '{extra}' extra: {how_to_add(extra)}."
        super().__init__("missing-extra", message)


def how_to_add(extra: str) -> str:
    return (
        f'run `pip install "gitlearn[{extra}] @ git+URL"` with the URL that you installed from, '
        f'or `pip install ".[{extra}]"` in a checkout'
    )
