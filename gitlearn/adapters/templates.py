"""The files in hooks/, which `install` copies into a repository."""

from __future__ import annotations

from pathlib import Path

MARK = "Written by `gitlearn install"


def template(name: str) -> str:
    """The folder is inside the package in a wheel, and beside it in a checkout."""
    package = Path(__file__).parents[1]
    folder = package / "hooks" if (package / "hooks").is_dir() else package.parent / "hooks"
    return (folder / name).read_text(encoding="utf-8")
