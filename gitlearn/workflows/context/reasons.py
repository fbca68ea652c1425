"""Why a rule was given or left out, for `context` and `show`."""

from __future__ import annotations

from dataclasses import dataclass

# Why a rule was left out, in words, and what would bring it in.
REASONS = {
    "budget": (
        "over the token budget",
        "make it core, raise `budget`, or have a hook give it by a trigger",
    ),
    "max-applied": ("over max_applied", "raise or remove `max_applied` in the config"),
    "not-relevant": ("not relevant to the task", "give it a trigger, or make it core"),
    "later": ("kept for a prompt or a trigger", "make it core if it is needed from the start"),
    "loaded": ("in a file that the agent loads by itself", "remove it from that file"),
    "out-of-scope": ("scoped to other paths", "widen its scope with `gitlearn edit ID --path`"),
    "other-branch": ("for other branches", "widen it with `gitlearn edit ID --branch`"),
    "duplicate": ("the same as one given", "retire one of the two"),
    "replaced": ("replaced by a nearer rule", "retire the rule that replaces it"),
    "overruled": ("in conflict with a team's rule", "reword or retire your personal rule"),
    "muted": ("retired in this clone", "`gitlearn reject ID` undoes that"),
    "outdated": ("no longer in their instruction file", "run `gitlearn import`"),
    "flagged": ("unmerged, with hostile text", "see what `gitlearn lint` says of it"),
    "secret": ("holding a credential", "remove the credential and revoke it"),
}


@dataclass(eq=False)
class Omission:
    reason: str
    count: int
    ids: list[str]


@dataclass(eq=False)
class Reason:
    id: str
    given: bool
    why: str
    title: str
