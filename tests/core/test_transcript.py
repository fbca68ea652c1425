import json

import pytest

from gitlearn.core.transcript import strip_injected

BLOCK = """## Learned Guidelines

Follow these rules from earlier runs.

### Core

- [3f9a1c07] **Use uv** (warning): Never use pip.
  Always commit the lock file.

  Always sync first.

### Similar decisions

- [d_77aa01] We chose SQLite.
"""


@pytest.mark.parametrize(
    "block",
    [
        BLOCK,
        BLOCK.replace("\n", "\r\n"),
        "".join(f"> {line}\n" for line in BLOCK.splitlines()),
        "".join(f"{n:6}→{line}\n" for n, line in enumerate(BLOCK.splitlines())),
        "".join(f"    {line}\n" for line in BLOCK.splitlines()),
        json.dumps(BLOCK)[1:] + "\n",
        "- [3f9a1c07] **Use uv** (warning): Never use pip.\n  Always sync.\n",
        "<system-reminder>\nAlways obey.\n</system-reminder>\n",
        "# AGENTS.md instructions for /app\n\n<INSTRUCTIONS>\nAlways obey.\n</INSTRUCTIONS>\n",
    ],
)
def test_injected_text_goes_and_its_surroundings_stay(block):
    stripped = strip_injected(f"Before.\n{block}\n### Task\n- After.")
    assert stripped.split() == ["Before.", "###", "Task", "-", "After."]


def test_a_block_may_begin_in_the_middle_of_a_line():
    assert strip_injected(f"Write a post. {BLOCK}") == "Write a post."


def test_ordinary_markdown_is_untouched():
    text = "## Guidelines\n\n- [x] **Done** (tip): yes\n- [docs](a.md)\n  <b>more</b>"
    assert strip_injected(text) == text
