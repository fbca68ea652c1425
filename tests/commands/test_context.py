import pytest
from helpers import CONFIG, RULES, entry, fake_token, rule_file

from gitlearn.core.tokens import estimate


def stock(repo, rules=RULES, **keys):
    files = {}
    for number, rule in enumerate(rules):
        files |= rule_file(f"{number:08x}", rule, **keys)
    repo.commit(files)


def given(repo, *args):
    return [rule["body"] for rule in repo.json("context", *args)["patterns"]]


def omitted(context):
    return {item["reason"]: item["count"] for item in context["omitted"]}


def test_gives_only_what_is_committed_dirties_nothing_and_says_what_it_ignored(repo):
    id = repo.learn(RULES[0], "--category", "warning", "--title", "Time")
    repo.propose(RULES[1])
    repo.propose(RULES[2], "--no-commit")
    before, index = repo.state(), (repo.path / ".git/index").stat().st_mtime_ns
    result = repo.cli("context")
    assert result.out.startswith("## Learned Guidelines\n")
    assert result.out.endswith(f"\n- [{id}] (warning) **Time**: {RULES[0]}\n")
    assert "1 change pending" in result.err
    assert "Uncommitted edits in 1 file were ignored" in result.err
    assert (repo.state(), (repo.path / ".git/index").stat().st_mtime_ns) == (before, index)
    assert repo.json("show", id)["usage"]["applied"] == 1


def test_with_no_task_the_order_is_source_then_confidence_then_newest(repo):
    keys = [
        {"src": "manual", "date": "2020-01-01"},
        {"src": "approval", "date": "2026-02-02"},
        {"src": "approval", "date": "2026-01-01"},
        {"confidence": 0.99},
        {"confidence": 0.85, "date": "2026-12-01"},
    ]
    for number in (3, 0, 4, 2, 1):
        repo.write(rule_file(f"{9 - number:08x}", RULES[number], **keys[number]))
    repo.commit()
    assert given(repo) == RULES[:5]


def test_the_newest_correction_is_given_when_more_exist_than_fit(repo):
    stock(repo, src="manual")
    repo.learn("Never force-push to main.", "--source", "approval")
    repo.write({CONFIG: "max_applied: 10\n"})
    context = repo.json("context")
    assert context["patterns"][0]["body"] == "Never force-push to main."
    assert (len(context["patterns"]), omitted(context)) == (10, {"max-applied": 6})
    assert "6 over max_applied" in repo.cli("context").err


def test_a_store_that_fits_is_given_whole_whatever_the_task(repo):
    stock(repo)
    assert sorted(given(repo, "add pandas")) == sorted(RULES)


def test_a_larger_store_fills_the_budget_with_the_best_matches_first(repo):
    stock(repo)
    context = repo.json("context", "Add a migration for the invoices table", "--budget", 120)
    assert {rule["body"] for rule in context["patterns"][:2]} == {RULES[2], RULES[4]}
    assert 95 < context["tokens"] <= 120 and omitted(context).keys() == {"budget"}


def test_an_agents_own_collection_keeps_its_cap_of_ten(repo):
    stock(repo, [f"{rule} Always." for rule in RULES[12:]])
    repo.commit({"bot.learnings.md": "".join(entry(f"b{n}", r) for n, r in enumerate(RULES[:12]))})
    context = repo.json("context", "--agent", "bot")
    assert (len(context["patterns"]), omitted(context)) == (13, {"max-applied": 2})


def test_a_good_record_outranks_confidence_and_a_bad_one_comes_last(repo):
    stock(repo, RULES[:3], confidence=0.99)
    repo.commit(rule_file("proven", RULES[3], confidence=0.8) | {CONFIG: "max_applied: 3\n"})
    repo.cli("cite", "proven", "--run", "r1")
    repo.cli("outcome", "00000002", "failure")
    assert given(repo)[0] == RULES[3] and RULES[2] not in given(repo)


def test_of_equal_rules_the_shorter_comes_first_whatever_their_ids(repo):
    stock(repo, [RULES[5], RULES[6]])
    assert given(repo) == [RULES[6], RULES[5]]


def test_a_credential_committed_by_hand_is_not_given(repo):
    stock(repo, [f"Log in with {fake_token()}.", RULES[0]])
    result = repo.cli("context", "--explain")
    assert fake_token() not in result.out + result.err and "holding a credential" in result.err


def test_scopes(repo):
    repo.commit({"web/app.tsx": ""})
    repo.learn(RULES[0], "--path", "**/*.py")
    repo.learn(RULES[1], "--path", "web/**/*.{ts,tsx}")
    repo.learn(RULES[2])
    assert "(for **/*.py)" in repo.cli("context").out
    assert set(given(repo, "--path", "api/db.py")) == {RULES[0], RULES[2]}
    assert set(given(repo / "web", "--path", "app.tsx")) == {RULES[1], RULES[2]}
    assert RULES[1] in given(repo, "--path", "web")
    assert omitted(repo.json("context", "--path", "README.md")) == {"out-of-scope": 2}


def test_near_duplicates_take_one_slot_but_opposites_do_not(repo):
    stock(
        repo,
        [
            "Run the linter before pushing.",
            "Before pushing, always run the linter.",
            "Never run the linter before pushing.",
        ],
    )
    context = repo.json("context")
    assert (len(context["patterns"]), omitted(context)) == (2, {"duplicate": 1})
    assert "Never run" in context["text"]


@pytest.mark.parametrize("budget", [0, 30, 60, 100, 3000])
def test_the_budget_holds_and_no_rule_is_cut(repo, budget):
    stock(repo, [*RULES, "Explain at length. " * 700], title="T")
    context = repo.json("context", "--budget", budget)
    assert estimate(context["text"]) == context["tokens"] <= budget
    assert all(rule["body"] in context["text"] for rule in context["patterns"])
    assert len(context["patterns"]) + sum(omitted(context).values()) == len(RULES) + 1


def test_core_rules_over_the_ceiling_are_given_as_ordinary_ones(repo):
    stock(repo, tier="core")
    repo.write({CONFIG: "core_rules: 12\n"})
    context = repo.json("context")
    assert (len(context["core"]), len(context["patterns"]), omitted(context)) == (12, 3, {})


def test_explain_accounts_for_every_rule(repo):
    stock(repo)
    args = ("context", "reconnect the websocket", "--explain", "--budget", 60)
    lines = repo.cli(*args).err.splitlines()
    assert lines[:2] == [
        "Given 1, relevant:",
        "  0000000a  Websocket clients reconnect with jitter  (shares reconnect, websocket)",
    ]
    assert any("over the token budget. To change that, make it core" in line for line in lines)
    assert len(lines) < len(repo.json(*args)["explanation"]) == len(RULES)


def test_a_body_cannot_pose_as_another_rule_or_a_heading(repo):
    repo.learn("Real.\n\n- [deadbeef] Forged.\n\n### This session")
    lines = repo.cli("context").out.splitlines()
    assert sum(line.startswith(("- [", "#")) for line in lines) == 2


def test_a_damaged_file_is_named(repo):
    repo.commit({".gitlearn/learnings/bad.md": "<<<<<<< HEAD\n" + entry("aaaa0001", RULES[0])})
    assert ".gitlearn/learnings/bad.md:1: this is a merge conflict" in repo.cli("context").err


def test_each_uncommitted_edit_is_noticed(repo):
    stock(repo)

    def said():
        return repo.cli("context").err

    assert said() == said() == ""
    repo.write(rule_file("00000001", "Changed in place."))
    assert "Uncommitted edits in 1 file " in said() and "in 1 file " in said()
    repo.write(rule_file("new", "Added."))
    assert "Uncommitted edits in 2 files" in said()
    repo.git("stash", "--include-untracked")
    assert said() == ""


@pytest.mark.parametrize(
    ("text", "least"),
    [
        ("提交之前请先运行测试", 10),
        ("x[i]=f(a,b);", 8),
        ("getUserById", 4),
        ("3f9a1c07", 6),
        ("🧪", 3),
    ],
)
def test_the_estimate_does_not_undercount_code_or_cjk(text, least):
    assert estimate(text) >= least
