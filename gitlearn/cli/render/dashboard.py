"""The statistics as one page that loads nothing from anywhere."""

from __future__ import annotations

import math
from html import escape
from pathlib import Path
from string import Template

from gitlearn.core.fields import provenance
from gitlearn.core.text import count, now, printable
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
_PYRAMID = ("core", "patterns", "validated", "decisions")
_TRENDS = {
    "applied": "Contexts given",
    "decided": "Decisions",
    "outcome": "Outcomes",
    "cited": "Citations",
}


def page(stats: Stats) -> str:
    template = Template(Path(__file__).with_suffix(".html").read_text(encoding="utf-8"))
    aside = [
        f"{stats.pyramid[key]:,} {label}" for key, label in LEVELS.items() if key not in _PYRAMID
    ]
    return template.substitute(
        date=now().date(),
        measures="".join(map(_measure, stats.measures)),
        pyramid=_pyramid(stats.pyramid),
        aside=" · ".join(aside),
        trends="".join(_trend(stats.weeks, key, label) for key, label in _TRENDS.items()),
        cited=_ranked(stats.most_cited),
        failing=_ranked(stats.most_failing),
        never=f"{len(stats.never_given):,}",
        rows="\n".join(map(_row, stats.learnings)),
    )


def _text(text: str) -> str:
    return escape(printable(text))


def _measure(measure: Measure) -> str:
    verdict = VERDICTS[measure.met]
    return (
        f'<div class="card measure"><h3>{measure.name.capitalize()}</h3>'
        f"<b>{measure.figure}</b><small>{measure.detail}</small>"
        f'<p>Target {measure.goal} <span class="{verdict}">{verdict}</span></p></div>'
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
        return f"<div><h3>{label}</h3><p>no data</p></div>"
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
    items = "".join(f"<li><b>{row.count:,}</b> {_text(row.title)}</li>" for row in rows[:5])
    return f"<ul>{items}</ul>" if rows else "<p>no data</p>"


def _row(row: Row) -> str:
    learning, usage = row.learning, row.usage
    title = f"<b>{_text(learning.title)}</b><br>" if learning.has_own_title else ""
    scope = f"<br><code>{_text(', '.join(learning.paths))}</code>" if learning.paths else ""
    origin = [provenance(learning)]
    if learning.reviewer:
        origin.append(f"accepted by {learning.reviewer}")
    if learning.ref:
        origin.append(learning.ref)
    if learning.derived_from:
        origin.append(f"from {count(len(learning.derived_from), 'source')}")
    numbers = "".join(
        f'<td class="n">{n:,}</td>' for n in (usage.applied, usage.cited, usage.failures)
    )
    return (
        f'<tr data-tier="{learning.tier}" data-given="{int(usage.applied > 0)}">'
        f"<td><code>{_text(learning.id)}</code></td><td>{learning.tier}<small>{_text(learning.category)}</small></td>"
        f'<td class="rule">{title}{_text(learning.text)}{scope}</td>'
        f"<td><small>{'<br>'.join(_text(part) for part in origin if part)}</small>"
        f"</td>{numbers}</tr>"
    )
