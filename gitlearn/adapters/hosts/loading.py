"""How a host finds the instruction files that it loads by itself."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, NamedTuple


class RuleFolder(NamedTuple):
    """A folder of rule files, each of which may name the paths that it is for."""

    path: str
    suffix: str
    # Whether a file that names no paths is loaded, without `alwaysApply` or `applyTo: "**"`.
    loads_unmarked: bool = False
    # Whether one that names paths is loaded on work there, and not merely listed.
    loads_scoped: bool = True


class Loads(NamedTuple):
    """Whatever is not known is left out, so that the hook gives those rules."""

    # The files that it looks for in the folder where it starts, and in each above that.
    names: Sequence[str] = ()
    # Whether it takes only the first of them that a folder has.
    first_only: bool = False
    # What it looks for if no such folder has any of `names`.
    fallback: Sequence[str] = ()
    # Whether it goes on above the repository.
    above_root: bool = False
    # The person's own file, which it loads but which does not stand in the way of `fallback`.
    personal_file: str = ""
    # Patterns of more files, from the repository's root.
    at_root: Sequence[str] = ()
    # When it loads the files of a folder below: once a tool has read a file there, or used one.
    nested: Literal["never", "read", "use"] = "never"
    # How many `@path` imports deep it goes, and the files in which it does not follow them.
    import_depth: int = 0
    no_imports_in: Sequence[str] = ()
    # Whether it asks the person before it imports a file from outside its starting folder.
    asks_for_outside: bool = False
    rule_folders: Sequence[RuleFolder] = ()
    # Patterns of absolute paths that its settings exclude.
    excluded: Sequence[str] = ()
    # It cuts off all its files together at the first size, and skips a file over the second.
    total_bytes: int | None = None
    file_bytes: int = 4 * 2**20
    # The settings files that these facts came from.
    settings: Sequence[str] = ()
