"""The statistics as one page that loads nothing from anywhere."""

from __future__ import annotations

import math
from html import escape
from pathlib import Path
from string import Template

from mistune import HTMLRenderer, create_markdown

from gitlearn.cli.render import stats_words
from gitlearn.core.fields import provenance
from gitlearn.core.text import count, now, printable
from gitlearn.core.triggers import in_words
from gitlearn.workflows.stats.measures import Measure
from gitlearn.workflows.stats.problems import Problem
from gitlearn.workflows.stats.report import Ranked, Row, Stats
from gitlearn.workflows.stats.summary import Summary, Working

_PYRAMID = {
    "core": "core rules",
    "patterns": "other rules",
    "validated": "decisions that worked",
    "decisions": "decisions in all",
}
VERDICTS = {True: "met", False: "missed", None: ""}
_BY_WORDS = "tasks that share words with a rule"
_TRENDS = {
    "applied": "Rules given",
    "stopped": "Calls stopped",
    "corrected": "Corrected again",
    "decided": "Decisions",
    "outcome": "Outcomes",
    "cited": "Citations",
}


def page(stats: Stats) -> str:
    template = Template(Path(__file__).with_suffix(".html").read_text(encoding="utf-8"))
    idle = f"<p>{_text(stats_words.idle(stats.idle))}</p>" if stats.idle else ""
    fix_next = "".join(map(_problem, stats.fix_next))
    trends = "".join(_trend(stats.weeks, key, label) for key, label in _TRENDS.items())
    sections = [
        _card("Fix next", "", f'<ol class="fixes">{fix_next}</ol>' if fix_next else ""),
        _card("Working", f"last {stats.summary.days} days", _working(stats.working) + idle),
        _card("By week", "", f'<div class="grid">{trends}</div>' if trends else ""),
        _decisions(stats),
    ]
    return template.substitute(
        date=now().date(),
        coverage=_text(stats_words.coverage(stats.summary)),
        figures=_figures(stats.summary),
        sections="".join(sections),
        never=f"{len(stats.never_given):,}",
        rows="\n".join(map(_row, stats.learnings)),
    )


def _figures(summary: Summary) -> str:
    figures = {
        "Mistakes stopped": summary.stopped,
        "Then fixed": summary.complied,
        "Corrections repeated": summary.corrected,
        "Tokens added a session": summary.tokens_per_session,
    }
    return "".join(
        f'<div class="card measure"><h3>{name}</h3><b>{number:,}</b></div>'
        for name, number in figures.items()
    )


def _problem(problem: Problem) -> str:
    calls = f"<p>{_text(stats_words.calls(problem))}</p>" if problem.calls else ""
    return (
        f'<li><b class="missed">{stats_words.KINDS[problem.kind]}</b> '
        f"<b>{_inline(problem.title)}</b>: {_text(problem.why)}{calls}"
        f"<pre>{_text(problem.fix)}</pre></li>"
    )


def _working(rows: list[Working]) -> str:
    if not rows:
        return ""
    body = "".join(
        f"<tr><td><code>{_text(row.id)}</code></td><td>{_inline(row.title)}</td>"
        f'<td class="n">{row.sessions:,}</td><td class="n">{row.complied:,}</td>'
        f"<td>{_text(stats_words.last_stopped(row))}</td></tr>"
        for row in rows
    )
    return (
        '<table><tr><th>Id</th><th>Rule</th><th class="n">Sessions</th>'
        f'<th class="n">Then fixed</th><th>Last stopped</th></tr>{body}</table>'
    )


def _decisions(stats: Stats) -> str:
    """Only for a team that logs decisions."""
    if not stats.pyramid["decisions"]:
        return ""
    measures = "".join(_measure(each) for each in stats.measures if each.value is not None)
    cards = [
        _card("From decisions to core rules", "logarithmic", _pyramid(stats.pyramid)),
        _card("Most cited", "", _ranked(stats.most_cited)),
        _card("Most failing", "", _ranked(stats.most_failing)),
    ]
    return f'<div class="grid">{measures}</div><div class="grid halves">{"".join(cards)}</div>'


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
        f"<p>{goal if measure.goal else _BY_WORDS.capitalize()}</p></div>"
    )


def _pyramid(counts: dict[str, int]) -> str:
    # Logarithmic, or twenty rules would be invisible beside ten thousand decisions.
    widest = math.log1p(max(counts[key] for key in _PYRAMID)) or 1
    return "".join(
        '<div class="level"><i '
        f'style="width:{max(1, 100 * math.log1p(counts[key]) / widest):.0f}%"></i>'
        f"<span><b>{counts[key]:,}</b> {_PYRAMID[key]}</span></div>"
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
    core = "core" if learning.tier == "core" else ""
    counts = [usage.applied, usage.stopped, usage.overridden, usage.corrected]
    numbers = "".join(f'<td class="n">{number:,}</td>' for number in counts)
    judged = f"{usage.found:,} / {usage.fixed:,} / {usage.disputed:,}" if usage.found else ""
    numbers += f'<td class="n">{judged}</td><td class="n">{usage.cited:,}</td>'
    return (
        f'<tr data-tier="{learning.tier}" data-given="{int(usage.applied > 0)}">'
        f"<td><code>{_text(learning.id)}</code></td><td>{_text(learning.category)}<small>{core}</small></td>"
        f'<td class="rule">{title}{_markdown(learning.text)}{scope}</td>'
        f"<td><small>{'<br>'.join(_text(part) for part in origin if part)}</small>"
        f"</td>{numbers}</tr>"
    )
