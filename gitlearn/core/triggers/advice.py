"""What a rule's own words recommend and forbid, which its triggers must agree with."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from gitlearn.core.model import Learning
from gitlearn.core.tools import INSTALLING
from gitlearn.core.triggers import commands, conditions, implicit, patterns, wording

# `as any` and `export default` have the shape of a command, and are none.
_CODE_KEYWORDS = ("as", "await", "else", "export", "from", "import", "new", "return", "use")
# `<name>`, `[name]`, `...`, or a NAME that is no option's value.
_PLACEHOLDER = (
    r"""\s["']?(?:<[^<>]*>|\[[^][]*\]|\.\.\.|…|(?<!-\w\s)(?!HEAD)[A-Z][A-Z_]+)["']?(?!\S)"""
)


class Worded(NamedTuple):
    """A rule with the triggers that its wording gives."""

    rule: Learning
    # False if the wording sets a limit that the triggers lack, so that they also match right work.
    is_outright: bool


def _would_refuse(rule: Learning, thing: str) -> bool:
    is_added = patterns.occurs(rule.adds, thing) and not patterns.occurs(rule.unless, thing)
    return is_added or bool(rule.commands and commands.matching(rule.commands, rule.unless, thing))


def refused_advice(rule: Learning) -> str | None:
    """Something that the rule recommends, and that its own triggers match."""
    if rule.needs or rule.branches or not (rule.commands or rule.adds):
        return None
    recommended = wording.advice(rule.text).recommended
    return next((thing for thing in recommended if _would_refuse(rule, thing)), None)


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
    flags = [word for word in inner if word.startswith("-")]
    extra = [word for word in [inner[0], *flags] if word not in known]
    excuse = " ".join(runner) or next(iter(extra), None)
    return replace(rule, unless=[excuse]) if excuse else rule


def _quoted_command(span: str, recommended: list[str]) -> str | None:
    """A command in backticks keeps its operands, or `git add .` would ban every `git add`."""
    head = implicit.command_in(span)
    if not head or head.split()[0] in _CODE_KEYWORDS:
        return None
    words = re.sub(_PLACEHOLDER, "", span).split()
    for other in map(str.split, recommended):
        # In "use `uv run pytest tests/`, not `pytest tests/`", the shared ending is an example.
        is_other_program = other[:1] != words[:1]
        while is_other_program and len(words) > len(head.split()) and words[-1:] == other[-1:]:
            del words[-1], other[-1]
    command = " ".join(words)
    has_quoted_phrase = re.search(r"""["'][^"']* .*["']""", command)
    return None if has_quoted_phrase or commands.why_never(command) else command


def _unquoted_command(thing: str) -> str | None:
    """Without backticks, only a known tool that is no English verb can be told from other words."""
    command = re.sub(r" (?:directly|manually|again|here|anywhere)$", "", thing)
    words = command.split()
    if not implicit.command_in(command) or len(words) > 3 or words[0] in ("make", "just", "task"):
        return None
    return command if implicit.command_in(words[0]) else None


def _added_text(thing: str) -> str | None:
    """The trigger for a forbidden thing that is code: a call, a directive or a block's opening."""
    if re.fullmatch(r"[\w.]+\(\)", thing):
        return thing.removesuffix(")")
    if re.fullmatch(r"(?:#|//) ?@?\w[\w :-]*|@ts-[\w-]+", thing):
        return thing
    return thing.removesuffix(":") if re.fullmatch(r"[a-z]+ [\w.]+:", thing) else None


def _with_forbidden(rule: Learning) -> Worded | None:
    """From "not `pip install`", or "never `print()`"."""
    recommended, forbidden = wording.advice(rule.text)
    quoted = implicit.spans(rule.text)
    runs, texts = {}, {}
    for thing in forbidden:
        command = (
            _quoted_command(thing, recommended) if thing in quoted else _unquoted_command(thing)
        )
        if command:
            runs[thing] = command
        elif text := _added_text(thing):
            texts[thing] = text
    found = runs or texts
    if not found:
        return None
    # One rule has one scope, so what is forbidden otherwise than the first thing is left out.
    ban = forbidden[next(iter(found))]
    triggers = []
    for thing, trigger in found.items():
        if forbidden[thing] == ban:
            triggers += [f"{trigger} {verb}" for verb in INSTALLING.get(trigger, ())] or [trigger]
    triggers = list(dict.fromkeys(triggers))
    if runs:
        rule = replace(rule, commands=triggers, adds=[])
    else:
        rule = replace(rule, commands=[], adds=triggers)
    return Worded(_within(rule, ban.paths), ban.is_outright)


def _with_step(rule: Learning) -> Worded | None:
    """From "Run `make test` before you commit"."""
    step = wording.step(rule.text)
    if step is None:
        return None
    for need in step.needs:
        # A placeholder, such as FILE or ..., is in no command that really runs.
        has_placeholder = re.search(r"\b[A-Z]{3,}\b|\.\.\.$|[…*{\[]", need.replace("./...", ""))
        if commands.why_never(need) or has_placeholder or commands.matching(step.before, [], need):
            return None
    rule = replace(rule, needs=step.needs, commands=step.before, adds=[])
    return Worded(_within(rule, step.paths), step.is_outright)


def _within(rule: Learning, paths: list[str]) -> Learning:
    """Without the triggers that served to recall it, and with a scope if it had none."""
    paths = rule.paths or ([] if rule.folder else paths)
    return replace(rule, paths=paths, unless=[], tools=[])


def from_wording(rule: Learning) -> Worded | None:
    found = _with_forbidden(rule) or _with_step(rule)
    if found is None:
        return None
    usable = _usable(found.rule)
    return Worded(usable, found.is_outright) if usable else None


def _usable(rule: Learning) -> Learning | None:
    rule = with_excuse(rule)
    return None if refused_advice(rule) else rule


def enforceable(rule: Learning, *, triggers_describe_mistake: bool) -> Learning | None:
    """The rule with the triggers that enforcing it would use, if it has or implies any."""
    if rule.enforce:
        return None
    if triggers_describe_mistake and (rule.names_an_act or rule.needs):
        return _usable(rule)
    found = from_wording(rule)
    return found.rule if found else None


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
    # A model's `needs` waits for a person to enforce it.
    if rule.needs and not (rule.enforce or rule.model):
        yield "`needs` does nothing without `enforce`"
