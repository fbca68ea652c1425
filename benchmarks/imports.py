"""How good the proposals are that `import` makes from real rule files, as a model judges them.

    python benchmarks/imports.py --data DIR --exchange FOLDER

DIR holds files named REPOSITORY--NAME.sample. A model first answers import's own prompts in
FOLDER/import, and another then judges the proposals in FOLDER/judge: see exchange.py.
"""

from __future__ import annotations

import json
import tempfile
from collections import Counter
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

from exchange import Exchange
from scratch import data_parser, repository

from gitlearn import Learnings
from gitlearn.core.events import digest
from gitlearn.workflows import model_choice

VERDICTS = ("keep", "fragment", "junk", "reversed")
JUDGE = """A tool has turned the `source`, an instruction or lessons file for coding agents, into
`proposals`. Each will be shown to an agent alone, without the file. Give each one verdict:
"keep": a maintainer would accept it as it is: it stands alone, is faithful, and is of use.
"fragment": it cannot be understood or followed without its neighbours.
"junk": it is no rule or lesson: a description, a listing, history, a placeholder or a copy.
"reversed": it says the opposite of the source, or forbids what the source allows.
Then list as "lost" each rule of the source that a maintainer would want and no proposal holds.
Reply with JSON alone: {"verdicts": {"1": "keep", ...}, "lost": ["a few words", ...]}"""


def proposals(sample: Path, exchange: Exchange | None) -> list[dict[str, object]]:
    def ask(system: str, request: str, parse: object, schema: object) -> object:
        reply = exchange.ask(f"{sample.stem}-{digest(request, digits=6)}", system, request)
        return parse(reply or [])

    model = exchange and SimpleNamespace(label="model", ask=ask)
    with tempfile.TemporaryDirectory() as folder:
        file = repository(Path(folder), []) / sample.stem.partition("--")[2]
        file.write_bytes(sample.read_bytes())
        with mock.patch.object(model_choice, "choose", return_value=model):
            found = Learnings(folder).import_files([str(file)], semantic=False).proposed
    shown: list[dict[str, object]] = []
    for n, rule in enumerate(found, 1):
        title = rule.title if rule.has_own_title else ""
        shown.append({"n": n, "title": title, "text": rule.body, "scope": rule.paths})
    return shown


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--exchange", type=Path, required=True, metavar="FOLDER")
    options = parser.parse_args()
    importer, judge = (Exchange(options.exchange / name) for name in ("import", "judge"))
    samples = sorted(options.data.glob("*.sample"))
    made = {
        (name, sample): proposals(sample, exchange)
        for name, exchange in (("No model", None), ("A model", importer))
        for sample in samples
    }
    importer.require_answers()
    counts = {"No model": Counter(), "A model": Counter()}
    for (name, sample), listed in made.items():
        source = sample.read_text(encoding="utf-8")
        request = json.dumps({"source": source, "proposals": listed}, ensure_ascii=False, indent=1)
        reply = judge.ask(f"{sample.stem}-{digest(request, digits=6)}", JUDGE, request)
        if reply:
            counts[name].update(reply["verdicts"][str(each["n"])] for each in listed)
            counts[name].update(proposals=len(listed), lost=len(reply["lost"]))
    judge.require_answers()
    print(
        f"| {len(samples)} files | Proposals | Worth keeping | Fragments | Junk | Reversed | Lost |"
    )
    print("|-|-|-|-|-|-|-|")
    for name, n in counts.items():
        keep = f"{n['keep']} ({n['keep'] / n['proposals']:.0%})"
        rest = " | ".join(str(n[key]) for key in (*VERDICTS[1:], "lost"))
        print(f"| {name} | {n['proposals']} | {keep} | {rest} |")


if __name__ == "__main__":
    main()
