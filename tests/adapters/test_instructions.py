import subprocess
import sys

import pytest

from gitlearn.adapters.instructions import standing_rules

AGENT = """\
---
model: anthropic:claude-sonnet-5
---
# Writer

You write posts, e.g. release
notes. Never run `git add . && git push`.

- **Use uv.** See [the guide](docs/uv.md).
  1. [ ] Lint `**/*.py` and `docs/**`
     ```sh
     rm -rf build
     ```

| a | b |
<!-- Old:
- Use pip
-->
@docs/more.md

<!-- gitlearn:begin -->
- [3f9a1c07] Store times in UTC.
<!-- gitlearn:end -->
先运行测试。不要提交密钥。
"""


@pytest.mark.parametrize("text", [AGENT, AGENT.replace("\n", "\r\n")])
def test_bullets_and_sentences_become_plain_statements(text):
    assert standing_rules(text) == [
        "You write posts, e.g. release notes.",
        "Never run `git add . && git push`.",
        "Use uv. See the guide.",
        "Use uv.",
        "See the guide.",
        "Lint `**/*.py` and `docs/**`",
        "先运行测试。",
        "不要提交密钥。",
    ]


@pytest.mark.parametrize(
    "text", ["", "<!-- gitlearn:export -->\nUse uv.", "<!-- gitlearn:begin -->\n- Use uv."]
)
def test_exports_are_not_standing_rules(text):
    assert standing_rules(text) == []


def test_no_markdown_parser_is_loaded():
    code = "import sys, gitlearn.adapters.instructions; sys.exit('mistune' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
