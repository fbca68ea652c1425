"""What a rule's own words recommend and forbid, which its triggers must agree with."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from gitlearn.core.model import Learning
from gitlearn.core.text import CODE_SPAN, sentences
from gitlearn.core.triggers import commands, implicit, patterns

_CONTRAST = r"\b(?:instead of|rather than|not|never|don't|avoid|over)\b"
_CLAUSE_END = rf"[;:,—–]| - |\bbut\b|(?={_CONTRAST})"
_URGING = (
    r"(?:^\W*(?:(?:always|only|please|just|instead) )*(?:use|run|call|prefer)"
    r"|\b(?:with|via|using|through))"
)
# "Run X only after Y" does not recommend X at all times.
_CONDITION = r"\b(?:only|unless|after|until|once|if)\b"


def _named(text: str) -> Iterator[tuple[str, bool]]:
    """Each thing that the text recommends (True) or forbids (False)."""
    spans = [span.strip("`").strip() for span in re.findall(CODE_SPAN, text)]
    places = iter(range(len(spans)))
    masked = re.sub(CODE_SPAN, lambda _: f"`{next(places)}`", text.replace("’", "'"))

    def unmasked(words: str) -> str:
        return re.sub(r"`(\d+)`", lambda found: "".join(spans[int(found[1]) :][:1]), words)

    for sentence in sentences(masked):
        for clause in re.split(_CLAUSE_END, sentence.rstrip(".!"), flags=re.I):
            quoted = re.findall(r"`\d+`", clause)
            if against := re.match(rf"{_CONTRAST} (?:(?:use|run|call|with) )?(.*)", clause, re.I):
                yield unmasked(quoted[0] if quoted else against[1].strip()), False
                continue
            for urged in re.finditer(rf"{_URGING} (?=(`\d+`|.+)(.*))", clause.strip(), re.I):
                if not re.search(_CONDITION, urged[1] + urged[2], re.I):
                    yield unmasked(urged[1]), True


def _would_refuse(rule: Learning, thing: str) -> bool:
    is_added = patterns.occurs(rule.adds, thing) and not patterns.occurs(rule.unless, thing)
    return is_added or bool(rule.commands and commands.matching(rule.commands, rule.unless, thing))


def refused_advice(rule: Learning) -> str | None:
    """Something that the rule recommends, and that its own triggers match."""
    if rule.needs or not (rule.commands or rule.adds):
        return None
    named = list(_named(rule.text))
    urged = (thing for thing, wanted in named if wanted and (thing, False) not in named)
    return next((thing for thing in urged if _would_refuse(rule, thing)), None)


def with_excuse(rule: Learning) -> Learning:
    """Runners are seen through, so "use `uv run pytest`, not `pytest`" needs `unless:uv run`."""
    advice = refused_advice(rule) if rule.commands and not rule.unless else None
    runs = commands.matching(rule.commands, [], advice) if advice else []
    if not runs:
        return rule
    forms = runs[0].forms
    inner = next(form for form in reversed(forms) if commands.is_form_of(rule.commands, form))
    runner = forms[0][: len(forms[0]) - len(inner)]
    # Or the advice differs in its program's version, or by a flag.
    known = " ".join(rule.commands).split()
    extra = [w for w in inner[:1] + [w for w in inner if w.startswith("-")] if w not in known]
    excuse = " ".join(runner) or next(iter(extra), None)
    return replace(rule, unless=[excuse]) if excuse else rule


def forbidden_command(rule: Learning) -> str | None:
    """The command that plain wording forbids, as in "use `uv add`, not `pip install`"."""
    quoted = implicit.spans(rule.text)
    for thing, wanted in _named(rule.text):
        head = None if wanted else implicit.command_in(thing)
        # Unquoted, only a known tool that is no English verb can be told from ordinary words.
        words = thing.split()
        is_plain = len(words) <= 3 and words[:1] not in (["make"], ["just"], ["task"])
        if head and (thing in quoted or (is_plain and implicit.command_in(words[0]))):
            flags = [word for word in words if re.fullmatch(r"--?[A-Za-z][\w-]*", word)]
            return " ".join([head if thing in quoted else " ".join(words[:2]), *flags])
    return None


def _forbidden_call(rule: Learning) -> str:
    """The function that plain wording forbids, as in "do not use `print()`"."""
    things = (thing for thing, wanted in _named(rule.text) if not wanted)
    return next((thing[:-1] for thing in things if re.fullmatch(r"[\w.]+\(\)", thing)), "")


def enforceable(rule: Learning, *, triggers_describe_mistake: bool) -> Learning | None:
    """The rule with the triggers that enforcing it would use, if it has or implies any."""
    if rule.enforce:
        return None
    if not (triggers_describe_mistake and (rule.commands or rule.adds)):
        command, call = forbidden_command(rule), _forbidden_call(rule)
        if not (command or call):
            return None
        runs, adds = ([command], []) if command else ([], [call])
        rule = replace(rule, commands=runs, adds=adds, unless=[])
    rule = with_excuse(rule)
    return None if refused_advice(rule) else rule


def dead(rule: Learning) -> dict[str, str]:
    """The patterns that can never fire, and why."""
    found = {text: commands.why_never(text) for text in rule.commands + rule.needs}
    for pattern in rule.adds:
        if "\n" in pattern or not any(piece.strip() for piece in patterns.pieces(pattern)):
            found[pattern] = "it is not some text on one line"
    for pattern in rule.commands + rule.adds:
        if patterns.occurs(rule.unless, pattern):
            found[pattern] = "`unless` always excuses it"
    return {pattern: why for pattern, why in found.items() if why}


def why_never(rule: Learning) -> Iterator[str]:
    """Each way in which one of a rule's triggers does nothing."""
    for pattern, why in dead(rule).items():
        yield f"'{pattern}' can never fire, as {why}"
    if rule.unless and not (rule.commands or rule.adds):
        yield "`unless` has no `command` or `adds` to excuse"
    if rule.needs and not rule.enforce:
        yield "`needs` does nothing without `enforce`"
