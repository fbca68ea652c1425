"""Which lists mean something only as a whole, and so must not be cut into one rule a bullet."""

from __future__ import annotations

import re
from dataclasses import replace

from gitlearn.adapters.rulefiles import wording
from gitlearn.adapters.rulefiles.outline import Block

# A numbered list that is longer than this is a chapter of separate rules, not a procedure.
MAX_PROCEDURE_CHARACTERS = 3000
_CONDITION = r"(?:if|when|whenever|unless|until|provided|as long as)"
# "Only when all of these hold", "use one of", "do both".
_JOINT = re.compile(
    rf"\b{_CONDITION}\b.*\b(?:all|any|both|either|none|each|these|following)\b"
    rf"|\w.* {_CONDITION}$|\b(?:one of|either|in (?:this |that )?order)\b"
)
_JOINED_ITEM = re.compile(r"[,;]? \**(?:and|or)\**$", re.I)


def is_whole(heading: str, lead: str, block: Block) -> bool:
    """`lead` is the line that introduces the list, if there is one."""
    items = [item.text for item in block.items()]
    if len(items) > 1 and _are_conditions(wording.plain(lead or heading).rstrip(":"), items):
        return True
    if not block.ordered or wording.names_rules(f"{heading} {lead}"):
        return False
    firm = sum(map(wording.is_firm, items))
    if lead:
        return 3 * firm < len(items)
    # With no word of introduction, only a heading can say what the steps are for.
    has_purpose = bool(wording.topic_words(heading)) and not wording.describes(heading)
    is_short = len(block.text) <= MAX_PROCEDURE_CHARACTERS
    is_forbidden = wording.forbids(heading)
    return (
        len(items) > 1 and has_purpose and is_short and 3 * firm < len(items) and not is_forbidden
    )


def _are_conditions(lead: str, items: list[str]) -> bool:
    """Whether the items are conditions or choices, of which one alone would say too much."""
    if any(_JOINED_ITEM.search(item.strip()) for item in items[:-1]):
        return True
    if not _JOINT.search(lead):
        return False
    # "When you change any of these:" may also stand over separate orders.
    are_orders = all(map(wording.instructs, items)) and re.match(_CONDITION, lead)
    return not are_orders


def rejoined(blocks: list[Block]) -> list[Block]:
    """The blocks, with a numbered list made one again where code or a remark had interrupted it."""
    joined: list[Block] = []
    # The place in `joined` of the last numbered list, while another might continue it.
    start = None
    for block in blocks:
        number = _first_number(block)
        if start is not None and number == _last_number(joined[start]) + 1:
            joined[start:] = [_continued(joined[start:], block)]
            continue
        if block.kind == "list":
            start = len(joined) if block.ordered else None
        joined.append(block)
    return joined


def _continued(blocks: list[Block], rest: Block) -> Block:
    """What lay between the two parts goes under the last item of the first, on the same lines."""
    first = blocks[0]
    lines = first.text.split("\n")
    for block in [*blocks[1:], rest]:
        lines += [""] * (block.line - first.line - len(lines))
        indent = "" if block is rest else "    "
        lines += [indent + line if line else "" for line in block.text.split("\n")]
    return replace(first, text="\n".join(lines))


def _first_number(block: Block) -> int | None:
    found = re.match(r" *(\d+)[.)]", block.text) if block.kind == "list" else None
    return int(found[1]) if found else None


def _last_number(block: Block) -> int:
    return (_first_number(block) or 0) + len(list(block.items())) - 1
