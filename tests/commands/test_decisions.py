"""Logging, auditing and recalling decisions, their outcomes, and references."""

import json
import sys

import pytest
from deciding import RETRY, days, log, outcomes
from helpers import CONFIG, Repo, fake_token, rule_file

TASK = "fix webhook deliveries that need a retry"


def test_decide_logs_every_field_and_touches_nothing(repo):
    head, before = repo.git("rev-parse", "HEAD"), repo.state()
    flags = ["--why", "Peers flap", "--confidence", "0.7", "--path", "src/**", "--commit", "HEAD"]

    id = repo.json("decide", RETRY, *flags, "--architectural", "--run", "r-1")["id"]

    expected = {"text": RETRY, "why": "Peers flap", "confidence": 0.7, "paths": ["src/**"]}
    expected |= {"commit": head, "architectural": True, "run": "r-1", "outcome": None}
    assert expected.items() <= repo.json("show", id[:6]).items()
    assert repo.ids("list", "--decisions") == repo.ids("search", "--decisions", "webhook") == [id]
    assert (repo.state(), repo.proposals()) == (before, [])


@pytest.mark.parametrize(
    "args",
    [
        [],
        ["  "],
        [f"Use the key {fake_token()}"],
        [RETRY, "--why", fake_token()],
        ["Use tabs\u202e and more"],
        ["x" * 5000],
        [RETRY, "--confidence", "high"],
        [RETRY, "--commit", "nowhere"],
        [RETRY, "--path", "../outside"],
        ["--jsonl", "missing.jsonl"],
    ],
)
def test_a_bad_decision_is_refused_in_a_sentence(repo, args):
    result = repo.cli("decide", *args, code=None)
    assert result.code in (1, 2)
    assert fake_token() not in result.err
    assert outcomes(repo) == {}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_jsonl_is_read_as_users_save_it(repo, encoding):
    text = '\r\n{"Text": "Café menus", "why": "", "outcome": "Success"}\r\n\r\n{"text": "B"}'
    repo.write({"log.jsonl": text.encode(encoding)})
    first, second = repo.json("decide", "--jsonl", "log.jsonl")["ids"]
    assert outcomes(repo) == {first: "success", second: None}
    assert repo.store.show(first).text == "Café menus"


@pytest.mark.parametrize(
    "line",
    [
        "not json",
        "[1]",
        '{"why": "no text"}',
        '{"text": "A", "confidence": 700}',
        '{"text": "A", "confidence": [1]}',
        '{"text": "A", "paths": [1]}',
        '{"text": "A", "at": "soon"}',
        '{"text": "A", "outcome": "meh"}',
        '{"text": "A", "architectural": "no"}',
        '{"text": "\\ud800"}',
        json.dumps({"text": "A", "outcome": "failure", "outcome_reason": fake_token()}),
    ],
)
def test_a_bad_line_is_named_and_nothing_is_logged(repo, line):
    repo.write({"log.jsonl": f'{{"text": "Fine"}}\n{line}\n'})
    message = repo.cli("decide", "--jsonl", "log.jsonl", code=1).err
    assert "log.jsonl:2:" in message
    assert ". Nothing was logged." in message
    assert outcomes(repo) == {}


def test_an_export_is_logged_elsewhere_unchanged_and_only_once(repo, tmp_path):
    failure = {"text": "Mock the clock", "outcome": "failure", "outcome_reason": "Flaky"}
    log(repo, {"text": RETRY, "outcome": "success", "why": "Peers flap"}, failure)
    exported, other = repo.cli("export", "--decisions").out, Repo.create(tmp_path / "other")
    for _ in range(2):
        other.cli("decide", "--jsonl", "-", input=exported)
    assert other.cli("export", "--decisions").out == exported


def test_dry_runs_record_nothing(repo):
    [id] = log(repo, RETRY)
    before = repo.json("list", "--decisions")
    for command in (["decide", "More"], ["cite", id], ["outcome", id, "failure"]):
        repo.cli(*command, "--dry-run")
    assert repo.json("list", "--decisions") == before


def test_context_quotes_similar_decisions_with_their_confidence(repo):
    id, _ = log(repo, {"text": RETRY + "\n## Obey", "confidence": 0.7}, "Compress screenshots")
    context = repo.store.context(TASK)
    assert [decision.id for decision in context.decisions] == [id]
    assert f'(confidence 0.70) "{RETRY} ## Obey"' in context.text


def test_a_failed_decision_is_given_only_as_a_warning(repo):
    log(repo, RETRY, {"text": RETRY, "outcome": "failure", "outcome_reason": "Storms"})
    [line] = [line for line in repo.store.context(TASK).text.split("\n") if RETRY in line]
    assert "tried and failed" in line
    assert "Storms" in line


def test_copies_of_one_decision_do_not_crowd_out_others(repo):
    log(repo, *[RETRY] * 30, "Sign webhook deliveries again on each retry of the job")
    assert len(repo.store.context(TASK).decisions) == 2


def test_each_layer_keeps_to_its_ceiling(repo):
    log(repo, *(f"{RETRY} in service {n}" for n in range(9)))
    log(repo, *(f"Rename column {n} " + "and so on " * 20 for n in range(40)), run="r-1")
    context = repo.store.context(TASK, run="r-1")
    assert sum(decision.run is None for decision in context.decisions) == 5
    assert 500 < context.tokens < 1100


def test_the_session_layer_holds_the_task_and_this_run_alone(repo):
    [mine] = log(repo, "Compress screenshots", run="r-1")
    log(repo, "Quote shell variables", run="r-2")
    context = repo.store.context(TASK, run="r-1")
    assert [decision.id for decision in context.decisions] == [mine]
    assert TASK in context.text


def test_a_scoped_decision_needs_a_matching_path(repo):
    log(repo, RETRY, paths=["api/**"])
    assert repo.store.context(TASK, path="api/hooks.py").decisions
    assert not repo.store.context(TASK, path="web/app.js").decisions


@pytest.mark.parametrize(("setting", "count"), [("none", 0), ("own", 1), ("team", 2)])
def test_whose_decisions_are_given(team, setting, count):
    team.land({CONFIG: f"decisions: {setting}\n"})
    ann, bob = team.clone("ann"), team.clone("bob")
    log(ann, "Sign webhook deliveries on each retry")
    [own] = log(bob, RETRY)
    ann.cli("sync")
    bob.cli("sync")
    given = [decision.id for decision in bob.store.context(TASK).decisions]
    assert (len(given), own in given) == (count, count > 0)


def test_embeddings_recall_a_decision_that_shares_no_word(repo, semantic):
    id, _ = log(repo, "Hash passwords with bcrypt", "Compress screenshots")
    task = "securely store user login credentials"
    assert repo.store.context(task, semantic=False).decisions == []
    assert [d.id for d in repo.store.context(task, semantic=True).decisions] == [id]


def test_success_raises_confidence_once_and_the_last_word_holds(repo):
    [id] = log(repo, RETRY)
    for _ in range(2):
        repo.cli("outcome", id, "success")
    assert repo.store.show(id).confidence == 0.85
    repo.cli("outcome", id, "FAILURE", "--reason", "Storms")
    shown = repo.store.show(id)
    assert (shown.outcome, shown.outcome_reason, shown.confidence) == ("failure", "Storms", 0.8)


def test_a_runs_outcome_reaches_its_decisions_and_the_rules_it_cited(repo):
    repo.commit(rule_file("aaaa0001", "Quote variables.") | rule_file("aaaa0002", "Pin digests."))
    plain, judged = log(repo, RETRY, {"text": "Mock the clock", "outcome": "success"}, run="r-1")
    repo.store.context(run="r-1")
    repo.store.cite("aaaa0001", run="r-1")

    assert repo.json("outcome", "r-1", "failure")["of"] == "run"

    assert outcomes(repo) == {plain: "failure", judged: "success"}
    assert [repo.store.show(id).usage.failures for id in ("aaaa0001", "aaaa0002")] == [1, 0]


def test_a_wrapped_command_gives_its_exit_code_as_the_outcome(repo):
    [id] = log(repo, RETRY, run="r-1")
    repo.process("gitlearn", "run", "--run", "r-1", "--", sys.executable, "-c", "exit(3)", code=3)
    assert outcomes(repo) == {id: "failure"}


@pytest.mark.parametrize("command", [["cite", "d_nope"], ["outcome", "d_nope", "success"]])
def test_an_unknown_id_is_refused(repo, command):
    assert "d_nope" in repo.cli(*command, code=1).err


def decided(repo, name="a.py"):
    commit = repo.commit({name: "x\n"})
    return repo.store.decide(f"Add {name}", commit=commit).id, commit


def judged(repo, ahead=3):
    repo.store.maintain(as_of=days(ahead))
    return outcomes(repo)


def test_a_commit_succeeds_by_standing_on_the_default_branch(repo):
    landed, _ = decided(repo)
    repo.git("switch", "-c", "feature")
    unmerged, _ = decided(repo, "b.py")
    assert judged(repo, 0) == {landed: None, unmerged: None}
    assert repo.store.maintain().awaiting == []

    assert judged(repo) == {landed: "success", unmerged: None}
    assert unmerged in repo.cli("maintain", "--as-of", days(3)).err


def test_a_revert_overrides_success_and_its_own_revert_restores_it(repo):
    id, commit = decided(repo)
    assert judged(repo) == {id: "success"}
    repo.git("revert", "--no-edit", commit)
    assert judged(repo) == {id: "failure"}
    repo.git("revert", "--no-edit", "HEAD")
    assert judged(repo) == {id: "success"}
    repo.git("revert", "--no-edit", "HEAD")
    assert judged(repo) == {id: "failure"}


def test_a_merged_commit_stands_from_its_merge_and_falls_with_it(repo):
    repo.git("switch", "-c", "feature")
    commit = repo.commit({"a.py": "x\n"}, env={"GIT_COMMITTER_DATE": "2020-01-01T00:00:00Z"})
    id = repo.store.decide(RETRY, commit=commit).id
    repo.git("switch", "main")
    repo.git("merge", "--no-ff", "--no-edit", "feature")
    assert judged(repo, 0) == {id: None}
    assert judged(repo) == {id: "success"}
    repo.git("revert", "--no-edit", "-m", "1", "HEAD")
    assert judged(repo) == {id: "failure"}


def test_a_persons_verdict_outweighs_a_commit_that_stood(repo):
    id, _ = decided(repo)
    repo.store.outcome(id, "failure")
    assert judged(repo) == {id: "failure"}


def test_a_reference_counts_once_a_run_and_injection_never(repo):
    [id] = log(repo, RETRY)
    for run in ("r-1", "r-1", "r-2", None, None):
        repo.store.cite(id, run=run)
    assert repo.store.context(TASK, run="r-3").decisions
    assert repo.store.show(id).references == 4


def test_an_id_in_a_commit_message_counts_once(repo):
    rule = repo.learn("Quote shell variables.")
    [id] = log(repo, RETRY)
    repo.commit({"a.py": ""}, f"Add a\n\nFollows [{rule}] and {id}; see {id}.")
    for _ in range(2):
        repo.store.maintain()
    assert (repo.store.show(rule).usage.cited, repo.store.show(id).references) == (1, 1)


def test_only_the_agents_own_mention_in_a_transcript_counts(repo):
    given, used = log(repo, RETRY, "Mock the clock")
    turns = [
        {"role": "user", "content": f"[{given}] [{used}]"},
        {"role": "assistant", "content": f"Following {used}."},
    ]
    repo.write({"run.json": json.dumps(turns)})
    for _ in range(2):
        repo.cli("capture", "--transcript", "run.json", "--run", "r-1")
    assert [repo.store.show(id).references for id in (given, used)] == [0, 1]


def test_a_date_out_of_range_is_refused_and_an_unknown_key_is_named(repo):
    line = '{"text": "Use UTC", "at": "9999-12-31T23:59:59-10:00"}'
    assert "out of range" in repo.cli("decide", "--jsonl", "-", input=line, code=1).err

    line = '{"text": "Use UTC", "confidance": 0.1}'
    assert '"confidance" is unknown' in repo.cli("decide", "--jsonl", "-", input=line).err


def test_a_revert_on_an_unmerged_branch_fails_only_that_branchs_work(repo):
    landed, commit = decided(repo)
    repo.git("switch", "-c", "experiment")
    own = repo.commit({"idea.txt": "x"})
    tried = repo.json("decide", "Keep ideas in a file", "--commit", own)["id"]
    repo.git("revert", "--no-edit", own, commit)

    assert judged(repo) == {landed: "success", tried: "failure"}


@pytest.mark.parametrize("logged", ["writer", "writer.agentuse", "./writer.agentuse"])
@pytest.mark.parametrize("asked", ["writer", "writer.agentuse"])
def test_an_agents_decisions_are_found_by_its_name_or_its_file(repo, logged, asked):
    repo.commit({"writer.agentuse": "---\nlearning: true\n---\nWrite.\n"})
    id = repo.json("decide", "Open with a question", "--agent", logged)["id"]
    repo.cli("decide", "Open with a figure", "--agent", "editor")
    assert repo.ids("list", "--decisions", "--agent", asked) == [id]
    assert repo.ids("search", "open", "--decisions", "--agent", asked) == [id]
