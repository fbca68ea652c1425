"""How CPU time and memory grow: each case at two sizes, ten times apart.

    python benchmarks/growth.py --data DIR [--only WORD]

DIR holds rules.jsonl. Every command runs once, as a user would first meet it.
"""

from __future__ import annotations

import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from scratch import GITLEARN, WORDS_ONLY, Row, data_parser, git, load, mixed, repository

from gitlearn.core.events import applied, digest
from gitlearn.stores.ledger import ledger
from gitlearn.stores.workspace import Workspace

# In a small parent of its own, since a child's peak starts from its parent's size.
PROBE = (
    "import resource as r, subprocess as s, sys; "
    "code = s.run(sys.argv[1:], stdout=s.DEVNULL, stderr=s.DEVNULL).returncode; "
    "u = r.getrusage(r.RUSAGE_CHILDREN); print(code, u.ru_utime + u.ru_stime, u.ru_maxrss)"
)


def measure(repo: Path, *args: str) -> tuple[float, float]:
    """CPU seconds, git's included, and peak megabytes."""
    output = subprocess.check_output(
        [sys.executable, "-c", PROBE, GITLEARN, *args], cwd=repo, env=WORDS_ONLY
    )
    code, seconds, peak = map(float, output.split())
    if code > ("lint" in args):
        raise SystemExit(f"gitlearn {' '.join(args)} exited with {code:.0f}")
    return seconds, peak / (2**20 if sys.platform == "darwin" else 2**10)


def commit_files(repo: Path, commits: list[tuple[str, str, dict[str, str]]]) -> None:
    """Each is a ref, its parent and its files."""
    stream = []
    for ref, parent, files in commits:
        stream.append(f"commit {ref}\ncommitter A <a@example.com> 1700000000 +0000\ndata 0\n")
        stream.append(f"from {parent}\n" if parent else "")
        for path, text in files.items():
            stream.append(f"M 100644 inline {path}\ndata {len(text.encode())}\n{text}\n")
    command = ["git", "fast-import", "--quiet"]
    subprocess.run(command, cwd=repo, input="".join(stream).encode(), check=True)


def rule_file(n: int, keys: str = "") -> dict[str, str]:
    text = f"### [tip] Rule w{n}\n<!-- id:{n:08x}{keys} -->\nUse w{n} with v{n}.\n"
    return {f".gitlearn/learnings/r{n}.md": text}


def pending(repo: Path, rules: list[Row], size: int) -> list[str]:
    repository(repo, [])
    bullets = (f"- Always {' '.join(rule['body'].split())}\n" for rule in mixed(rules, size))
    (repo / "rules.md").write_text("".join(bullets), encoding="utf-8")
    measure(repo, "import", "rules.md")
    return ["review", "--list"]


def scopes(repo: Path, rules: list[Row], size: int) -> list[str]:
    repository(repo, [])
    files = {f"src/m{n % 500}/f{n}.py": "" for n in range(size)}
    for n in range(size // 150 + 1):
        files |= rule_file(n, f" | paths:src/m{n}/**")
    commit_files(repo, [("refs/heads/main", "refs/heads/main^0", files)])
    git(repo, "reset", "--hard")
    git(repo, "rm", "src/m0/f0.py")
    git(repo, "commit", "-m", "Delete a file")
    return ["lint"]


def branches(repo: Path, rules: list[Row], size: int) -> list[str]:
    repository(repo, mixed(rules, size * 50))
    git(repo, "remote", "add", "origin", "../none")
    main, commits = "refs/remotes/origin/main", []
    for n in range(size):
        commits.append((main, "" if n else "refs/heads/main^0", rule_file(n)))
        commits.append((f"refs/remotes/origin/gitlearn/p{n}", main, rule_file(size + n)))
    commit_files(repo, commits)
    git(repo, "reset", "--hard", main)
    measure(repo, "list")
    return ["capture", "Store timestamps in UTC."]


def store(repo: Path, rules: list[Row], size: int) -> list[str]:
    repository(repo, mixed(rules, size))
    measure(repo, "index", "--no-semantic")
    return ["lint"]


def events(repo: Path, rules: list[Row], size: int) -> list[str]:
    ws = Workspace(str(repository(repo, rules[:100])), print)
    ids = ws.trusted().ids()
    for start in range(0, size, 5000):
        runs = (digest(str(n // 10)) for n in range(start, start + 5000))
        given = [applied(ids[:10], tokens=100, task=True, relevant=True, run=run) for run in runs]
        ledger.record(ws, given)
        ledger.flush(ws)
    return ["stats"]


def markdown(repo: Path, rules: list[Row], size: int) -> list[str]:
    repository(repo, rules[:100])
    (repo / "dump.md").write_text("Some text, and more.\n" * (size * 2**20 // 21))
    git(repo, "add", "dump.md")
    git(repo, "commit", "-m", "Add a dump")
    return ["context"]


CASES: dict[str, tuple[Callable[[Path, list[Row], int], list[str]], int]] = {
    "`review --list`, {:,} pending": (pending, 2000),
    "`lint`, {:,} files and a scope for each 150": (scopes, 50_000),
    "First `capture`, {:,} branches and 50 rules for each": (branches, 200),
    "First `lint`, {:,} rules": (store, 100_000),
    "First `stats`, {:,} events": (events, 500_000),
    "`context`, an unrelated {} MB markdown file": (markdown, 300),
}


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--only", default="", metavar="WORD", help="run the cases named so")
    options = parser.parse_args()
    rules = load(options.data / "rules.jsonl")
    print("| Case | CPU seconds | Times a tenth's | Peak MB | Times a tenth's |\n|-|-|-|-|-|")
    for name, (prepare, size) in CASES.items():
        if options.only not in name:
            continue
        with tempfile.TemporaryDirectory() as folder:
            small, large = (
                measure(repo, *prepare(repo, rules, n))
                for n in (size // 10, size)
                for repo in [Path(folder, str(n))]
            )
        cells = f"{large[0]:.1f} | {large[0] / small[0]:.1f} | {large[1]:.0f}"
        print(f"| {name.format(size)} | {cells} | {large[1] / small[1]:.1f} |", flush=True)


if __name__ == "__main__":
    main()
