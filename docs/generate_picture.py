"""Draws the README's picture from a real run of the demo."""

from __future__ import annotations

import subprocess
import textwrap
from html import escape
from pathlib import Path

DOCS = Path(__file__).parent
COLUMNS, LINE, MARGIN = 100, 19, 16
COLOURS = {
    "== ": "#8b949e",
    "$ ": "#ffffff",
    "agent> ": "#ffffff",
    "+ ": "#56d364",
    "[gitlearn]": "#ff7b72",
    "[a]": "#79c0ff",
    "Can block": "#d2a8ff",
}


def main() -> None:
    output = subprocess.check_output(["sh", DOCS.parent / "examples/demo.sh"], text=True)
    story = output[output.index("== Nothing is a rule") : output.index("== The rule is a file")]
    rows = []
    for line in story.strip().replace("\n\n\n", "\n\n").split("\n"):
        colour = next((c for start, c in COLOURS.items() if line.startswith(start)), "#c9d1d9")
        parts = textwrap.wrap(line.replace("== ", "# "), COLUMNS) or [""]
        rows += [(colour, part) for part in parts]
    texts = "".join(
        f'<text x="{MARGIN}" y="{MARGIN + LINE * n}" fill="{colour}">{escape(text)}</text>\n'
        for n, (colour, text) in enumerate(rows, 1)
        if text
    )
    size = f'width="{COLUMNS * 8 + 2 * MARGIN}" height="{LINE * len(rows) + 2 * MARGIN + 8}"'
    (DOCS / "demo.svg").write_text(
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="monospace" font-size="13" '
        f'xml:space="preserve">\n<rect {size} rx="8" fill="#0d1117"/>\n{texts}</svg>\n',
        encoding="utf-8",
    )


if __name__ == "__main__":
    main()
