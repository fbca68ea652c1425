"""Rules that another makes needless: those that it replaces, and those that say the same."""

from __future__ import annotations

from gitlearn.core.prompt import ShownRule
from gitlearn.stores.index.snapshot import Snapshot
from gitlearn.stores.workspace import Workspace

# Two rules are compared only if their words overlap this much.
_SHARED_WORDS = 0.3


def replaced(snapshot: Snapshot, mask: bytearray, paths: list[str]) -> list[int]:
    """The rows that a nearer rule replaces in all of these paths or, with none, everywhere."""
    replacing = snapshot.replacing(mask)
    if not replacing:
        return []

    def compute() -> list[tuple[str, int]]:
        pairs = []
        for rule in snapshot.load(replacing):
            if rule.shared_from or rule.is_personal:
                continue
            rows = snapshot.with_ids(snapshot.everything, rule.derived_from)
            for number, other in zip(rows, snapshot.load(rows), strict=True):
                if other.shared_from or rule.overrides(other):
                    pairs.append((rule.folder, number))
        return pairs

    numbers = []
    for folder, number in snapshot.db.memo("replaced", f"{snapshot.key} {replacing}", compute):
        if all(path.startswith(folder) for path in paths or [""]):
            numbers.append(number)
    return numbers


class Said:
    """What an agent has been told, for asking whether a rule would only say it again."""

    def __init__(self, ws: Workspace, snapshot: Snapshot, numbers: list[int]) -> None:
        self._db, self._snapshot = ws.db, snapshot
        self._overlap = ws.config.duplicate_overlap
        self._words: dict[int, set[str]] = {}
        for number, rule in zip(numbers, snapshot.shown(numbers), strict=True):
            self.add(number, rule)

    def add(self, number: int, rule: ShownRule) -> None:
        self._words[number] = set(rule.key_words.split())

    def includes(self, number: int, rule: ShownRule) -> bool:
        words = set(rule.key_words.split())
        for other, others in self._words.items():
            is_close = len(words & others) >= _SHARED_WORDS * (len(words) + len(others))
            if is_close and self._is_duplicate(number, other):
                return True
        return False

    def _is_duplicate(self, number: int, other_number: int) -> bool:
        def compute() -> bool:
            # This takes longer to load than a whole prompt takes to run.
            from gitlearn.core.relate.relation import relate

            rule, other = self._snapshot.load([number, other_number])
            if other.scope not in ([], rule.scope) or rule.is_distinct_from(other):
                return False
            relation = relate(rule.text, other.text, self._overlap)
            return relation is not None and relation.kind == "duplicate" and relation.sure

        # A row's number is never used for another wording.
        slot = f"duplicate:{number}:{other_number}"
        return bool(self._db.memo(slot, str(self._overlap), compute))
