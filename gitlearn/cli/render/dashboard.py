"""The statistics as one page that loads nothing from anywhere."""

from __future__ import annotations

import math
from html import escape
from pathlib import Path
from string import Template

from mistune import HTMLRenderer, create_markdown

from gitlearn.core.fields import provenance
from gitlearn.core.text import count, now, printable
from gitlearn.core.triggers import in_words
from gitlearn.stores.ledger.usage import Usage
from gitlearn.workflows.stats import Measure, Ranked, Row, Stats

LEVELS = {
    "core": "core rules",
    "patterns": "patterns",
    "pending": "awaiting review",
    "validated": "decisions that worked",
    "anti_patterns": "decisions that failed",
    "archived": "decisions archived",
    "decisions": "decisions in all",
}
VERDICTS = {True: "met", False: "missed", None: ""}
BY_WORDS = "tasks that share words with a rule"
COUNTS = ("given", "stopped", "overridden", "corrected")
_PYRAMID = ("core", "patterns", "validated", "decisions")
_TRENDS = {
    "applied": "Contexts given",
    "stopped": "Actions stopped",
    "corrected": "Corrected again",
    "decided": "Decisions",
    "outcome": "Outcomes",
    "cited": "Citations",
}


def counts(usage: Usage) -> tuple[int, ...]:
    return usage.applied, usage.stopped, usage.overridden, usage.corrected


def page(stats: Stats) -> str:
    template = Template(Path(__file__).with_suffix(".html").read_text(encoding="utf-8"))
    titles = {row.learning.id: row.learning.title for row in stats.learnings}
    unfired = [Ranked(id, titles[id], 0) for id in stats.never_fired]
    leading = [
        _card("Stopped an agent", "refusals", _ranked(stats.most_stopped)),
        _card("Ignored", "times a person had to say it again", _ranked(stats.most_corrected)),
        _card("Overridden", "sessions that went ahead", _ranked(stats.most_overridden)),
        _card("Never fired", f"{count(len(unfired), 'rule')} with a trigger", _ranked(unfired)),
    ]
    trends = "".join(_trend(stats.weeks, key, label) for key, label in _TRENDS.items())
    pyramid = _pyramid(stats.pyramid) if stats.pyramid["decisions"] else ""
    background = [
        _card("By week", "", trends and f'<div class="grid">{trends}</div>'),
        _card("From decisions to core rules", "logarithmic", pyramid),
        _card("Most cited", "", _ranked(stats.most_cited)),
        _card("Most failing", "", _ranked(stats.most_failing)),
    ]
    totals = [f"{n:,} {LEVELS[key]}" for key, n in stats.pyramid.items() if n or key == "core"]
    return template.substitute(
        date=now().date(),
        totals=" · ".join(totals),
        leading="".join(leading) or "<p>No rule has been stopped, overridden or repeated yet.</p>",
        measures="".join(
            _measure(measure) for measure in stats.measures if measure.value is not None
        ),
        background="".join(background),
        never=f"{len(stats.never_given):,}",
        rows="\n".join(map(_row, stats.learnings)),
    )


def _text(text: str) -> str:
    return escape(printable(text))


class _Inert(HTMLRenderer):
    """A rule's links and images stay words, so that the page leads nowhere and loads nothing."""

    def link(self, text: str, url: str, title: str | None = None) -> str:
        return text if text == _text(url) else f"{text} ({_text(url)})"

    image = link

    def heading(self, text: str, level: int, **attrs: object) -> str:
        return f"<p><b>{text}</b></p>"


_MARKDOWN = create_markdown(renderer=_Inert(escape=True))


def _markdown(text: str) -> str:
    return str(_MARKDOWN(printable(text)))


def _inline(text: str) -> str:
    return _markdown(text).strip().removeprefix("<p>").removesuffix("</p>")


def _card(title: str, remark: str, body: str) -> str:
    """Nothing, if there is nothing to show."""
    heading = f"<h2>{title} <small>{remark}</small></h2>"
    return body and f'<section class="card">{heading}{body}</section>'


def _measure(measure: Measure) -> str:
    verdict = VERDICTS[measure.met]
    goal = f'Target {measure.goal} <span class="{verdict}">{verdict}</span>'
    return (
        f'<div class="card measure"><h3>{measure.name.capitalize()}</h3>'
        f"<b>{measure.figure}</b><small>{measure.detail}</small>"
        f"<p>{goal if measure.goal else BY_WORDS.capitalize()}</p></div>"
    )


def _pyramid(counts: dict[str, int]) -> str:
    # Logarithmic, or twenty rules would be invisible beside ten thousand decisions.
    widest = math.log1p(max(counts[key] for key in _PYRAMID)) or 1
    return "".join(
        '<div class="level"><i '
        f'style="width:{max(1, 100 * math.log1p(counts[key]) / widest):.0f}%"></i>'
        f"<span><b>{counts[key]:,}</b> {LEVELS[key]}</span></div>"
        for key in _PYRAMID
    )


def _trend(weeks: dict[str, dict[str, int]], key: str, label: str) -> str:
    peak = max((counts[key] for counts in weeks.values()), default=0)
    if not peak:
        return ""
    bars = "".join(
        f'<i style="height:{100 * counts[key] / peak:.0f}%" title="Week of {monday}: '
        f'{counts[key]:,}"></i>'
        for monday, counts in weeks.items()
    )
    axis = f"<p><span>{min(weeks)}</span><span>{max(weeks)}</span></p>"
    return (
        f'<div class="trend"><h3>{label} <small>peak {peak:,}</small></h3>'
        f"<div>{bars}</div>{axis}</div>"
    )


def _ranked(rows: list[Ranked]) -> str:
    items = "".join(
        f"<li><b>{row.count:,}</b><span>{_inline(row.title)} "
        f"<small>{_text(row.id)}</small></span></li>"
        for row in rows[:5]
    )
    return items and f'<ul class="ranked">{items}</ul>'


def _row(row: Row) -> str:
    learning, usage = row.learning, row.usage
    title = f"<b>{_inline(learning.title)}</b>" if learning.has_own_title else ""
    triggers = in_words.lines(learning).items()
    scope = "".join(
        f"<small>{name.capitalize()} {_text(words)}</small>" for name, words in triggers
    )
    origin = [provenance(learning)]
    if learning.reviewer:
        origin.append(f"accepted by {learning.reviewer}")
    if learning.ref:
        origin.append(learning.ref)
    if learning.derived_from:
        origin.append(f"from {count(len(learning.derived_from), 'source')}")
    numbers = "".join(f'<td class="n">{n:,}</td>' for n in (*counts(usage), usage.cited))
    return (
        f'<tr data-tier="{learning.tier}" data-given="{int(usage.applied > 0)}">'
        f"<td><code>{_text(learning.id)}</code></td><td>{learning.tier}<small>{_text(learning.category)}</small></td>"
        f'<td class="rule">{title}{_markdown(learning.text)}{scope}</td>'
        f"<td><small>{'<br>'.join(_text(part) for part in origin if part)}</small>"
        f"</td>{numbers}</tr>"
    )
