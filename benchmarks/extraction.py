"""How many lasting corrections are extracted, by the wording rules and by a model.

    python benchmarks/extraction.py --data DIR --exchange FOLDER

DIR holds corrections.jsonl. Each repository's turns are dealt into sessions of ten. See exchange.py
for how a model answers. A turn counts as extracted if a rule that passes the checks quotes it.
"""

from __future__ import annotations

import json
import os
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from exchange import Exchange
from scratch import Row, data_parser, load, repository

from gitlearn.adapters.transcripts import read_transcript
from gitlearn.core.detect.corrections import corrections
from gitlearn.core.text import one_line
from gitlearn.stores.workspace import Workspace
from gitlearn.workflows.capture import excerpts, extraction

TURNS = 10


def sessions(rows: list[Row]) -> list[list[Row]]:
    by_repo = defaultdict(list)
    for row in sorted(rows, key=lambda row: row["id"]):
        by_repo[row["repo"]].append(row)
    return [own[n : n + TURNS] for own in by_repo.values() for n in range(0, len(own), TURNS)]


def write_transcript(path: Path, rows: list[Row]) -> None:
    turns = [turn for row in rows for turn in (("assistant", row["before"]), ("user", row["text"]))]
    records = [{"type": r, "sessionId": path.stem, "message": {"content": t}} for r, t in turns]
    path.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")


def quoted(rows: list[Row], evidence: str | None) -> set[str]:
    words = one_line(evidence or "").casefold()
    return {row["id"] for row in rows if words and words in one_line(row["text"]).casefold()}


def through_the_hook(repo: Path, transcripts: list[Path]) -> str:
    """All that a model is sent when each session ends."""
    log = repo / ".git/prompts.txt"
    script = f"import sys; open({str(log)!r}, 'a').write(sys.stdin.read()); print('[]')"
    env = {**os.environ, "GITLEARN_MODEL_COMMAND": shlex.join([sys.executable, "-c", script])}
    hook = [sys.executable, "-m", "gitlearn", "-C", str(repo), "hook"]
    for path in transcripts:
        event = {
            "hook_event_name": "SessionEnd",
            "session_id": path.stem,
            "transcript_path": str(path),
        }
        subprocess.run(hook, input=json.dumps(event), text=True, env=env, check=True)
    subprocess.run([*hook, "--drain"], env=env, check=True)
    return log.read_text()


def report(name: str, extracted: set[str], rows: list[Row]) -> None:
    labels = [row["label"] for row in rows if row["id"] in extracted and row["label"] != "unsure"]
    right, durable = labels.count("durable"), sum(row["label"] == "durable" for row in rows)
    print(
        f"{name}: recall {right / durable:.0%} ({right} of {durable}), "
        f"precision {right / max(len(labels), 1):.0%} ({right} of {len(labels)})"
    )


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--exchange", type=Path, required=True, metavar="FOLDER")
    options = parser.parse_args()
    rows, exchange = load(options.data / "corrections.jsonl"), Exchange(options.exchange)
    by_wording, by_model, sizes, paths = set(), set(), [], []
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        repo = repository(Path(name, "repo"), [])
        extractor = extraction.Extractor(Workspace(str(repo), print), None)
        for number, own in enumerate(sessions(rows)):
            paths.append(Path(name, f"session-{number:02}.jsonl"))
            write_transcript(paths[-1], own)
            turns = read_transcript(paths[-1]).turns
            by_wording.update(*(quoted(own, turn.text) for turn, _ in corrections(turns)))
            for part, batch in enumerate(excerpts.batches(turns, 0)):
                request = extractor.request(batch)
                sizes.append(len(extraction.SYSTEM) + len(request))
                reply = exchange.ask(f"{paths[-1].stem}-{part}", extraction.SYSTEM, request)
                drafts, _ = extractor.drafts(batch, extraction.claims_in(reply or []), "model")
                by_model.update(*(quoted(own, draft.evidence) for draft in drafts))
        sent = through_the_hook(repo, paths)
    durable = [row["text"].strip() for row in rows if row["label"] == "durable"]
    reached = sum(json.dumps(text[:40], ensure_ascii=False)[1:-1] in sent for text in durable)
    print(f"{len(sizes)} calls for {len(paths)} sessions, of at most {max(sizes):,} characters")
    print(f"Under the hook, {reached} of {len(durable)} durable turns reach the model")
    report("Wording rules", by_wording, rows)
    exchange.require_answers()
    report("The model", by_model, rows)


if __name__ == "__main__":
    main()
