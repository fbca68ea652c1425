"""What a rule's own words recommend and forbid, which its triggers must agree with."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from gitlearn.core.model import Learning
from gitlearn.core.text import CODE_SPAN, sentences
from gitlearn.core.triggers import commands, conditions, implicit, patterns

_CONTRAST = r"\b(?:instead of|rather than|not|never|don't|avoid|over)\b"
_CLAUSE_END = rf"[;:,—–]| - |\bbut\b|(?={_CONTRAST})"
_URGING = (
    r"(?:^\W*(?:(?:always|only|please|just|instead) )*(?:use|run|call|prefer)"
    r"|\b(?:with|via|using|through))"
)
# "Run X only after Y" does not recommend X at all times.
_CONDITION = r"\b(?:only|unless|after|until|once|if)\b"
# A code span, as `_advice` masks it, and several that are listed.
_SPAN = r"`\d+`"
_SPANS = rf"{_SPAN}(?:(?:, {_SPAN})*,?(?: (?:or|nor|and) |/){_SPAN})*"
_PLACE = rf"(?: (?:in|under|inside) ({_SPANS}))?"
# "Never commit before `make test`" forbids neither committing nor testing.
_CIRCUMSTANCE = r"\b(?:without|before|after|until|unless|except|if|outside|other than|together)\b"
# What may stand between a "never" and the thing that it forbids. "Never skip `X`" forbids no X.
_AS_OBJECT = (
    r"(?:(?:ever|just|directly) )?"
    r"(?:(?:use|using|run|running|call|calling|invoke|execute|add|do) )?"
    rf"(?:(?:the|an?|any|bare|plain|raw|\w+ like|\w+ such as) )*({_SPANS})(?! with `){_PLACE}"
)
_AS_MEANS = rf"[^`]*\b(?:with|via|using) ({_SPANS}){_PLACE}$"


class _Advice(NamedTuple):
    wanted: list[str]
    # Each forbidden thing, with the paths to which the words confine that.
    forbidden: dict[str, list[str]]


def _clauses(masked: str) -> Iterator[str]:
    for sentence in sentences(masked):
        # The commas of a list end no clause, nor does one before an exception.
        sentence = re.sub(r", (?=without|unless|except)", " ", sentence)
        joined = re.sub(_SPANS, lambda found: re.sub(r",(?: or)?", " or", found[0]), sentence)
        yield from (part.strip() for part in re.split(_CLAUSE_END, joined.rstrip(".!"), flags=re.I))


def _advice(text: str) -> _Advice:
    """What the text recommends, and what it forbids outright."""
    spans = [span.strip("`").strip() for span in re.findall(CODE_SPAN, text)]
    places = iter(range(len(spans)))
    masked = re.sub(CODE_SPAN, lambda _: f"`{next(places)}`", text.replace("’", "'"))
    masked = masked.replace("**", "")

    def unmasked(words: str) -> str:
        return re.sub(r"`(\d+)`", lambda found: "".join(spans[int(found[1]) :][:1]), words)

    wanted: list[str] = []
    discouraged: set[str] = set()
    forbidden: dict[str, list[str]] = {}
    for clause in _clauses(masked):
        if against := re.match(rf"{_CONTRAST} (.*)", clause, re.I):
            things, where = _forbidden_in(against[1])
            paths = [unmasked(span) for span in where if implicit.is_path(unmasked(span))]
            forbidden |= dict.fromkeys(map(unmasked, things), paths)
            discouraged.update(map(unmasked, [*things, *re.findall(_SPAN, clause)[:1]]))
            continue
        for urged in re.finditer(rf"{_URGING} (?=({_SPAN}|.+)(.*))", clause, re.I):
            if not re.search(_CONDITION, urged[1] + urged[2], re.I):
                wanted.append(unmasked(urged[1]))
    wanted = [thing for thing in wanted if thing not in discouraged]
    return _Advice(wanted[: implicit.MAX_SPANS], forbidden)


def _forbidden_in(words: str) -> tuple[list[str], list[str]]:
    """Of the words after a "never": the things that it forbids, and the spans that say where."""
    if re.search(_CIRCUMSTANCE, words, re.I):
        return [], []
    if "`" not in words:
        return [re.sub(r"(?i)^(?:use|run|call|with) ", "", words)], []
    found = re.match(_AS_OBJECT, words, re.I) or re.match(_AS_MEANS, words, re.I)
    things, where = found.groups("") if found else ("", "")
    return re.findall(_SPAN, things), re.findall(_SPAN, where)


def _would_refuse(rule: Learning, thing: str) -> bool:
    is_added = patterns.occurs(rule.adds, thing) and not patterns.occurs(rule.unless, thing)
    return is_added or bool(rule.commands and commands.matching(rule.commands, rule.unless, thing))


def refused_advice(rule: Learning) -> str | None:
    """Something that the rule recommends, and that its own triggers match."""
    if rule.needs or rule.branches or not (rule.commands or rule.adds):
        return None
    return next((thing for thing in _advice(rule.text).wanted if _would_refuse(rule, thing)), None)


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


def _command(thing: str, is_quoted: bool) -> str | None:
    """The trigger for a forbidden thing that is a command."""
    head, words = implicit.command_in(thing), thing.split()
    # Unquoted, only a known tool that is no English verb can be told from ordinary words.
    is_plain = len(words) <= 3 and words[:1] not in (["make"], ["just"], ["task"])
    if not head or not (is_quoted or (is_plain and implicit.command_in(words[0]))):
        return None
    flags = [word for word in words if re.fullmatch(r"--?[A-Za-z][\w-]*", word)]
    return " ".join([head if is_quoted else " ".join(words[:2]), *flags])


def _with_forbidden(rule: Learning) -> Learning | None:
    """With the triggers that plain wording gives: "not `pip install`", or "never `print()`"."""
    forbidden, quoted = _advice(rule.text).forbidden, implicit.spans(rule.text)
    runs = {thing: run for thing in forbidden if (run := _command(thing, thing in quoted))}
    calls = {thing: thing[:-1] for thing in forbidden if re.fullmatch(r"[\w.]+\(\)", thing)}
    if not (found := runs or calls):
        return None
    # One rule has one scope, so what is forbidden elsewhere than the first thing is left out.
    where = forbidden[next(iter(found))]
    triggers = list(
        dict.fromkeys(text for thing, text in found.items() if forbidden[thing] == where)
    )
    return replace(
        rule,
        commands=triggers if runs else [],
        adds=[] if runs else triggers,
        unless=[],
        paths=rule.paths or ([] if rule.folder else where),
    )


def enforceable(rule: Learning, *, triggers_describe_mistake: bool) -> Learning | None:
    """The rule with the triggers that enforcing it would use, if it has or implies any."""
    if rule.enforce:
        return None
    is_ready = triggers_describe_mistake and (rule.names_an_act or rule.needs)
    found = rule if is_ready else _with_forbidden(rule)
    if found is None:
        return None
    rule = with_excuse(found)
    return None if refused_advice(rule) else rule


def dead(rule: Learning) -> dict[str, str]:
    """The patterns that can never fire, and why."""
    found = {text: commands.why_never(text) for text in rule.commands + rule.needs}
    for pattern in rule.adds:
        if "\n" in pattern or not any(piece.strip() for piece in patterns.pieces(pattern)):
            found[pattern] = "it is not some text on one line"
    for name in rule.branches:
        found[name] = conditions.why_no_branch(name)
    for name in rule.tools:
        found[name] = conditions.why_no_tool(name)
    for pattern in rule.commands + rule.adds:
        if patterns.occurs(rule.unless, pattern):
            found[pattern] = "`unless` always excuses it"
    return {pattern: why for pattern, why in found.items() if why}


def refuses_nothing(rule: Learning) -> bool:
    never = dead(rule).keys()
    if rule.branches and set(rule.branches) <= never:
        return True
    if rule.names_an_act:
        return {*rule.commands, *rule.tools, *rule.adds} <= never
    return not (rule.paths or rule.needs)


def why_never(rule: Learning) -> Iterator[str]:
    """Each way in which one of a rule's triggers does nothing."""
    for pattern, why in dead(rule).items():
        yield f"'{pattern}' can never fire, as {why}"
    if rule.unless and not (rule.commands or rule.adds):
        yield "`unless` has no `command` or `adds` to excuse"
    if rule.needs and not rule.enforce:
        yield "`needs` does nothing without `enforce`"
