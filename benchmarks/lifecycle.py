"""Measure whether raw decisions become the rules that were planted in them.

    python benchmarks/lifecycle.py [--style STYLE]... [--data DIR]

Three clones log decisions for eight simulated weeks and sync through a bare remote. Each week one
of them runs `maintain` and accepts what it proposes. Every step is the real command, as a process.
The `garbled` style needs DIR/rules.jsonl ({body}). The exit code is 1 if a target is missed.
"""

from __future__ import annotations

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from datetime import date, timedelta
from pathlib import Path
from typing import Any

import decisions as planted
from decisions import Theme

Row = dict[str, Any]

WEEKS, CLONES = 8, 3
NOISE, FAILING_THEMES, STRAY_FAILURES = 0.15, 0.1, 0.003
# A rule recovers a theme if this share of its sources is of that theme.
PURITY = 0.9
ENVIRONMENT = {
    **os.environ,
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    **{f"GIT_{role}_NAME": "Ada" for role in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{role}_EMAIL": "ada@example.com" for role in ("AUTHOR", "COMMITTER")},
}


def git(folder: Path, *args: Any) -> None:
    command = ["git", *map(str, args)]
    subprocess.run(command, cwd=folder, env=ENVIRONMENT, check=True, capture_output=True)


def gitlearn(folder: Path, *args: Any, rows: list[Row] | None = None) -> Any:
    done = subprocess.run(
        [sys.executable, "-m", "gitlearn", "-C", folder, *map(str, args), "--json"],
        input="".join(json.dumps(row) + "\n" for row in rows or []),
        env=ENVIRONMENT,
        capture_output=True,
        text=True,
    )
    result = json.loads(done.stdout or '{"error": "no output"}')
    if "error" in result:
        sys.exit(f"gitlearn {args[0]} failed: {result['error']}\n{done.stderr}")
    return result


def generate(rng: random.Random, themes: list[Theme], size: int) -> list[Row]:
    """Decisions in the order of time. `theme` and `week` are for the benchmark alone."""
    failing = set(rng.sample(range(len(themes)), round(FAILING_THEMES * len(themes))))
    popularity = [rng.choice([1, 1, 2, 4]) for _ in themes]
    rows = []
    for number in range(size):
        [theme] = [None] if rng.random() < NOISE else rng.choices(range(len(themes)), popularity)
        failed = theme in failing or rng.random() < STRAY_FAILURES
        week = number * WEEKS // size
        rows.append(
            {
                "id": f"d_{rng.getrandbits(48):012x}",
                "text": planted.noise(rng) if theme is None else themes[theme].say(rng),
                "why": None if theme is None else rng.choice([themes[theme].why, None]),
                "confidence": rng.choice([0.6, 0.7, 0.8, 0.8, 0.9, 0.97]),
                "architectural": rng.random() < 0.02,
                "outcome": rng.choice(["failure" if failed else "success"] * 4 + [None]),
                "at": str(monday(week) + timedelta(days=rng.randrange(7))),
                "theme": theme,
                "week": week,
            }
        )
    return rows


def monday(week: int) -> date:
    return date(2025, 1, 6) + timedelta(weeks=week)


def clones(folder: Path, number: int) -> list[Path]:
    git(folder, "init", "--initial-branch=main", "seed")
    (folder / "seed/.gitlearn").mkdir()
    (folder / "seed/.gitlearn/config.yaml").write_text("decisions: team\n")
    git(folder / "seed", "add", ".")
    git(folder / "seed", "commit", "-m", "Start")
    git(folder, "clone", "--bare", "seed", "remote.git")
    for name in range(number):
        git(folder, "clone", "remote.git", name)
    return [folder / str(name) for name in range(number)]


def log(clone: Path, rows: list[Row]) -> None:
    blind = [{k: v for k, v in row.items() if k not in ("theme", "week")} for row in rows]
    gitlearn(clone, "decide", "--jsonl", "-", rows=blind)


def simulate(team: list[Path], rows: list[Row], cited: list[str]) -> tuple[list[Row], set[str]]:
    """Everything that was proposed as a new rule, and the ids that were archived."""
    added, archived = {}, set()
    for week in range(WEEKS):
        logged = [row for row in rows if row["week"] == week]
        for place, clone in enumerate(team):
            log(clone, logged[place::CLONES])
            gitlearn(clone, "sync")
        keeper = team[0]
        gitlearn(keeper, "sync")
        for run in range(5 if week == 0 else 0):
            gitlearn(keeper, "cite", *cited, "--run", f"r-{run}")
        result = gitlearn(keeper, "maintain", "--as-of", monday(week + 1))
        added |= {i["id"]: i["learning"] for i in result["proposed"] if i["action"] == "add"}
        archived.update(result["archived"])
        # The reviewer settles each conflict for the better-supported side, which comes first.
        if refused := gitlearn(keeper, "accept", "--all")["refused"]:
            gitlearn(keeper, "reject", *(refusal["id"] for refusal in refused))
        git(keeper, "push", "origin", "main")
        print(f"  week {week + 1}: {len(result['proposed'])} proposed", file=sys.stderr)
    return list(added.values()), archived


def is_protected(row: Row, cited: list[str]) -> bool:
    sure = row["confidence"] + 0.05 * (row["outcome"] == "success") > 0.951
    return sure or row["architectural"] or row["outcome"] != "success" or row["id"] in cited


def score(themes: list[Theme], rows: list[Row], added: list[Row]) -> Row:
    theme_of = {row["id"]: row["theme"] for row in rows}
    failed = Counter(row["theme"] for row in rows if row["outcome"] == "failure")
    sizes = Counter(theme_of.values())
    statements: dict[int, set[str]] = defaultdict(set)
    proposals: Counter[int | None] = Counter()
    merged = set()
    for rule in added:
        sources = Counter(theme_of[id] for id in rule["derived_from"])
        [(theme, size)] = sources.most_common(1)
        proposals[theme] += 1
        pairs = Counter(themes[t].pair for t in sources if t is not None)
        merged |= {pair for pair, sides in pairs.items() if pair is not None and sides > 1}
        # A theme that fails is recovered by a warning, and any other by a pattern.
        fits = (rule["category"] == "warning") == (2 * failed[theme] > sizes[theme])
        if theme is not None and fits and size >= max(3, PURITY * sources.total()):
            statements[theme].add(rule["id"])
    warnings = sum(rule["category"] == "warning" for rule in added)
    return {
        "themes": len(themes),
        "themes recovered": len(statements),
        "extra proposals per theme": round(
            (proposals.total() - proposals[None] - len(statements)) / len(themes), 2
        ),
        "proposals from noise": proposals[None],
        "rules proposed": len(added) - warnings,
        "warnings proposed": warnings,
        "opposed pairs": len({theme.pair for theme in themes} - {None}),
        "opposed pairs merged": len(merged),
    }


def seconds_to_maintain(rows: list[Row]) -> float:
    """The worst case: nothing is indexed or distilled yet."""
    with tempfile.TemporaryDirectory() as folder:
        [clone] = clones(Path(folder), 1)
        log(clone, rows)
        start = time.perf_counter()
        gitlearn(clone, "maintain")
        return round(time.perf_counter() - start, 2)


def measure(rng: random.Random, themes: list[Theme], size: int) -> bool:
    rows = generate(rng, themes, size)
    cited = [row["id"] for row in rows[:40] if row["theme"] is not None]
    with tempfile.TemporaryDirectory() as folder:
        added, archived = simulate(clones(Path(folder), CLONES), rows, cited)
    small, large = seconds_to_maintain(rows[::10]), seconds_to_maintain(rows)
    figures = score(themes, rows, added) | {
        "decisions archived": len(archived),
        "protected archived": sum(is_protected(r, cited) for r in rows if r["id"] in archived),
        f"maintain at {size // 10:,} (s)": small,
        f"maintain at {size:,} (s)": large,
    }
    for name, value in figures.items():
        print(f"{name:28}{value}")
    sound = not (figures["opposed pairs merged"] or figures["protected archived"])
    return (
        sound and figures["themes recovered"] >= 0.9 * len(themes) and large < min(30, 15 * small)
    )


def themes_of(style: str, rng: random.Random, data: Path | None) -> list[Theme]:
    if style != "garbled":
        return getattr(planted, style)(rng)
    if data is None:
        sys.exit("The garbled style needs --data DIR.")
    lines = (data / "rules.jsonl").read_text(encoding="utf-8").split("\n")
    bodies = [json.loads(line)["body"] for line in lines if line]
    return planted.garbled(rng, [body for body in bodies if 8 <= len(body.split()) <= 40])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.split("\n")[0])
    styles = ("paraphrased", "templated", "padded", "garbled")
    parser.add_argument("--style", action="append", choices=styles)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--decisions", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    met = []
    for style in options.style or styles[:1]:
        print(f"\n{style}", flush=True)
        rng = random.Random(options.seed)
        met.append(measure(rng, themes_of(style, rng, options.data), options.decisions))
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
