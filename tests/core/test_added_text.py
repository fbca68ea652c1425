import json

import pytest

from gitlearn.core import scopes
from gitlearn.core.triggers import languages, patterns
from gitlearn.core.triggers.added import Addition
from gitlearn.core.triggers.trigger import Action, Trigger
from gitlearn.core.triggers.violations import Facts, violations


def found(edits, pattern, unless=(), paths=(), words=""):
    scope = scopes.compiled(list(paths))
    rule = Trigger("id", 0, scope, [], [pattern], [*unless], enforce="block", text=words)
    action = Action(edits=edits)
    broken = violations([rule], action, Facts())
    # The hook loads a rule only if the action holds its word.
    assert not broken or rule.index_words() & {"", *patterns.words_of(action.text)}
    return [violation.line for violation in broken]


def lines(path, text, pattern, before="", **rest):
    return found([Addition(path, before, text)], pattern, **rest)


LITERALS = [
    ("a.py", "x = 1  # type: ignore\n# see # type: ignore", "# type: ignore", [1]),
    (
        "a.py",
        "x = f()  # noqa: E501  # type: ignore\ny = 1  #type:ignore",
        "# type: ignore",
        [1, 2],
    ),
    ("a.py", 's = "eval(x)"\n"""\neval(x)\n"""\n# it\'s\neval(x)', "eval(", [6]),
    ("a.ts", "/*\n eval(x)\n*/\n// eval(x)\neval(x)", "eval(", [5]),
    ("a.ts", "//@ts-ignore\n// @ts-ignore\nf('// @ts-ignore')", "// @ts-ignore", [1, 2]),
    ("a.c", "#include <gets.h>", "include <gets", [1]),
    ("a.rs", "fn f<'a>(x: &'a str) { x.unwrap() } // x.unwrap()", ".unwrap(", [1]),
    ("a.unknown", "# eval(x)", "eval(", [1]),
    (".gitlearn/learnings/a.md", "whitelist", "whitelist", []),
    ("Dockerfile", "FROM nginx:latest\n# not :latest", ":latest", [1]),
    ("a.sql", "drop table a;\n-- drop table b\nDrop Table c;", "DROP TABLE", [1, 3]),
    ("a.py", "drop_it = TABLE", "table", []),
    ("a.ts", "import _ from 'lodash';\nimport a from 'lodash-es'", 'from "lodash"', [1]),
    ("a.ts", 'import _ from "lodash";', "from '", []),
    ("a.py", "model.eval()\nbuiltins.eval(x)\ndef eval(self): ...", "eval(", [2]),
    ("a.py", "pd.read_pickle(p)", "read_pickle(", [1]),
    ("a.rb", "user.send(:a)", "send(", [1]),
    ("a.tsx", "const A = <p>Same as any plan.</p>;\nconst a = b as any;", "as any", [2]),
    ("a.tsx", "<p\n  id='a'\n>\n  As good as any {n} or as any\n</p>", "as any", []),
    (
        "a.tsx",
        "<p>{b as any}</p>;\nuseRef<T>(b as any);\nif (a > (b as any)) {}",
        "as any",
        [1, 2, 3],
    ),
    ("a.md", "Removed console.log() calls.\n```js\nconsole.log(1)\n```", "console.log(", [3]),
    ("a.md", "Removed each `# noqa`.", "# noqa", []),
    ("a.md", "Add it to the whitelist.", "whitelist", [1]),
    ("requirements.txt", "six>=1", ">=", [1]),
    ("a.ipynb", "# display, not print()\nprint(df)", "print(", [2]),
]


@pytest.mark.parametrize("is_large", [False, True])
@pytest.mark.parametrize(("path", "text", "pattern", "expected"), LITERALS)
def test_only_a_match_in_code_is_a_violation(monkeypatch, is_large, path, text, pattern, expected):
    if is_large:
        monkeypatch.setattr(languages, "MAX_LEXED_CHARACTERS", 0)
    assert lines(path, text, pattern) == expected


def test_code_inside_a_string_counts():
    assert lines("a.py", 'f"{eval(x)} eval(y)"\nf"{x} eval(y)"', "eval(") == [1]


@pytest.mark.parametrize("name", ["a.tsx", "a.jsx", "a.js"])
def test_an_apostrophe_in_jsx_opens_no_string(name):
    text = "const A = () => <p>Don't go</p>;\nlog(1);\nconst s = 'x';\nconst t = 'log(2)';\n"
    assert lines(name, text, "log(") == [2]


def test_a_large_file_is_checked_to_its_end():
    text = '"""\n' + "print(0)\n" * 19_000 + '"""\nprint(1)\n'
    assert lines("a.py", text, "print(") == [19_003]


def test_a_rule_for_prose_matches_code_in_it():
    assert lines("a.md", "Call old().", "old(", paths=["docs/", "*.md"]) == [1]


def test_a_rule_about_case_or_quotes_is_matched_as_written():
    assert lines("a.sql", "SELECT 1;\nselect 2;", "select", words="Upper-case keywords.") == [2]
    assert lines("a.js", '"use strict"', "'use strict'", words="Use double quotes.") == []


def test_only_the_code_cells_of_a_stored_notebook_count():
    cells = [
        {"cell_type": "markdown", "source": ["print(a)"]},
        {"cell_type": "code", "outputs": ["print(b)"], "source": ["# print(c)\n", 'print("d")']},
    ]
    text = json.dumps({"cells": cells}, indent=1)
    [number] = lines("a.ipynb", text, 'print("')
    assert lines("a.ipynb", text, "print(") == [number]
    assert '\\"d\\"' in text.split("\n")[number - 1]


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("n = 1\nprint(n)", "count = 1\nprint(count)", []),
        ("a = 1\nprint(a, b)", "z = 0\na = 1\nprint(\n    a,\n    b,\n)", []),
        ("print(n)", "print(n); print(m)", [1]),
        ("a\nprint(n)\nb", "a\nprint(n)\nb\nprint(n)", [4]),
        ("a\nprint(n)\nb\nc\nd", "a\nb\nc\nd\nprint(password)", [5]),
        ('"""\nprint(1)\n"""\nx = 1', "print(1)\nx = 1", [1]),
        ("# print(1)", "print(1)", [1]),
        ("print(1)", '"""Words."""\nprint(1)', []),
    ],
)
def test_an_old_violation_may_be_kept_or_edited_but_not_brought_back(before, after, expected):
    assert lines("a.py", after, "print(", before) == expected


def test_a_line_that_moves_to_another_of_the_rules_files_is_not_new():
    old = 'def old():\n    print("legacy")\n'
    edits = [Addition("a.py", "x = 1\n" + old, "x = 1\n"), Addition("src/b.py", "", old + old)]
    assert found(edits, "print(") == [4]
    assert found(edits, "print(", paths=["src/"]) == [2, 4]


def test_unless_reads_the_whole_of_a_wrapped_statement():
    call = "r = requests.get(\n    url,\n{})\nwait(timeout=5)"
    good, bad = call.format("    timeout=5,\n"), call.format("")
    assert lines("a.py", good, "requests.get(", unless=["timeout="]) == []
    assert lines("a.py", bad, "requests.get(", unless=["timeout="]) == [1]
    assert lines("a.py", bad, "requests.get(", good, unless=["timeout="]) == [1]
    assert lines("a.js", "fetch(url)\n  .catch(log)", "fetch(", unless=[".catch("]) == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("\ufeff# gitlearn:allow id\r\neval(x)\r\neval(y)\r\n", [3]),
        ("eval(x)  # gitlearn:allow id\neval(y)", [2]),
        ("eval(\n    x\n)  # gitlearn:allow other, id", []),
        ("eval(x)  # gitlearn:allow other", [1]),
    ],
)
def test_an_allow_comment_covers_one_statement(text, expected):
    assert lines("a.py", text, "eval(") == expected


def test_a_file_with_too_many_lines_to_check_says_so():
    rule = Trigger("id", 0, [], [], ["print("], [], enforce="block")
    edit = Addition("a.py", "", "# print(0)\n" * 20_001)
    [violation] = violations([rule], Action(edits=[edit]), Facts())
    assert (violation.kind, violation.path) == ("limit", "a.py")
