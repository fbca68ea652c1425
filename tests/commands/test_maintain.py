"""Distilling, promoting, graduating and archiving."""

import pytest
from deciding import RETRIES, RETRY, cite, days, fail, log, outcomes, proposed
from fake_model import FakeModel
from helpers import CONFIG, RULES, rule_file
from teamwork import share_decisions

A, B, C = "aaaa0001", "bbbb0002", "cccc0003"


def tiers(items):
    return {item.id: None if item.action == "remove" else item.learning.tier for item in items}


def accept_all(repo):
    assert repo.store.accept(all=True).refused == []
    assert repo.store.maintain().proposed == []


def test_three_similar_decisions_become_one_rule_with_its_sources(repo):
    ids = log(repo, RETRY, RETRIES[0], why="Receivers flap", paths=["api/**"])
    assert proposed(repo) == []
    ids += log(repo, RETRY, paths=["api/**"])
    repo.commit({"api/hooks.py": ""})
    before = repo.state()

    [item] = proposed(repo)

    assert item.learning.body == f"{RETRY}, because receivers flap."
    assert (sorted(item.learning.derived_from), item.learning.paths) == (sorted(ids), ["api/**"])
    assert "3 decisions" in item.evidence
    assert repo.state() == before
    assert proposed(repo) == []
    accept_all(repo)


def test_with_no_shared_wording_the_most_typical_is_taken(repo):
    log(repo, {"text": f"{RETRY} (APP-81)", "outcome": "success"}, f"Agreed: {RETRY}", RETRY)
    assert proposed(repo)[0].learning.body == RETRY + "."


def test_the_commonest_wording_is_taken(repo):
    log(repo, RETRY, RETRIES[1], RETRIES[1])
    assert proposed(repo)[0].learning.body == RETRIES[1] + "."


def test_a_rejected_rule_returns_only_with_a_groups_worth_of_new_evidence(repo):
    log(repo, *RETRIES)
    repo.store.reject(proposed(repo)[0].id)
    log(repo, RETRY)
    assert proposed(repo) == []
    log(repo, RETRY, RETRY)
    assert len(proposed(repo)) == 1


def test_a_retired_rule_is_not_distilled_again(repo):
    log(repo, *RETRIES)
    [item] = proposed(repo)
    accept_all(repo)
    repo.cli("retire", item.id)
    accept_all(repo)


def test_a_group_too_large_to_name_is_still_proposed_once(repo):
    log(repo, *[RETRY] * 520)
    [item] = proposed(repo)
    repo.store.reject(item.id)
    assert proposed(repo) == []


def test_opposed_groups_are_shown_side_by_side_and_the_larger_wins(repo):
    log(repo, *["Deploy on Fridays"] * 3, *["Never deploy on Fridays"] * 4)
    never, do = sorted(proposed(repo), key=lambda item: item.learning.body, reverse=True)
    assert [(other.id, other.relation) for other in do.related] == [(never.id, "conflict")]

    verdict = repo.store.accept(all=True)

    assert [item.id for item in verdict.accepted] == [never.id]
    repo.store.accept(do.id, replace=True)
    assert repo.ids() == [do.id]
    assert proposed(repo) == []


def test_a_lone_failure_becomes_a_warning_with_its_reason(repo):
    [id] = log(repo, RETRY, outcome="failure", outcome_reason="Storms.", confidence=0.2)
    [item] = proposed(repo)
    assert item.learning.body == f"Avoid what failed before: {RETRY}. (Storms)"
    assert (item.learning.category, item.learning.derived_from) == ("warning", [id])
    accept_all(repo)


def test_a_rejected_warning_returns_only_with_another_failure(repo):
    log(repo, RETRY, outcome="failure")
    repo.store.reject(proposed(repo)[0].id)
    assert proposed(repo) == []
    log(repo, RETRY, outcome="failure")
    assert len(proposed(repo)) == 1


def test_many_failures_of_one_thing_give_one_warning_and_no_rule(repo):
    log(repo, *RETRIES * 10, outcome="failure")
    log(repo, *RETRIES)
    assert [item.learning.category for item in proposed(repo)] == ["warning"]


def test_a_rare_failure_gives_a_caution_that_stands_beside_the_rule(repo):
    text = f"{RETRY} and a dead letter queue for payment provider callbacks from partner banks"
    log(repo, *[text] * 5, {"text": text, "outcome": "failure"})
    bodies = {item.learning.category: item.learning.body for item in proposed(repo)}
    assert bodies["pattern"] == text + "."
    assert "failed 1 of 6 times" in bodies["warning"]
    accept_all(repo)


def test_warnings_about_two_failed_opposites_can_both_be_accepted(repo):
    log(repo, *(f"Cache results for {n} minutes" for n in (5, 60)), outcome="failure")
    assert len(proposed(repo)) == 2
    accept_all(repo)


def test_the_warning_of_a_rule_that_later_fails_is_shown_beside_it(repo):
    repo.commit(rule_file(A, RETRY + "."))
    log(repo, RETRY, outcome="failure")
    [item] = proposed(repo)
    assert [other.id for other in item.related] == [A]
    repo.store.accept(item.id, replace=True)
    assert repo.ids() == [item.id]


@pytest.mark.parametrize(
    ("confidence", "room", "tier"), [(0.91, 1, "core"), (0.9, 1, "pattern"), (0.91, 0, "pattern")]
)
def test_successes_above_the_threshold_are_proposed_as_core(repo, confidence, room, tier):
    repo.commit({CONFIG: f"core_rules: {room}\n"})
    log(repo, *RETRIES, outcome="success", confidence=confidence)
    assert [item.learning.tier for item in proposed(repo)] == [tier]


@pytest.fixture
def model(monkeypatch):
    with FakeModel() as fake:
        monkeypatch.setenv("OPENAI_API_KEY", "made-up")
        monkeypatch.setenv("GITLEARN_API_BASE", fake.url)
        yield fake


def test_a_model_writes_the_rule_once(repo, model):
    rule = "When a webhook fails, back off exponentially because receivers flap."
    log(repo, *RETRIES, why="Receivers flap")
    model.say({"title": "Back off", "rule": rule})
    [item] = proposed(repo, model="openai/gpt-4o-mini")
    assert (item.learning.title, item.learning.body) == ("Back off", rule)
    assert "gpt-4o-mini" in item.learning.model
    assert proposed(repo, model="openai/gpt-4o-mini") == []
    [prompt] = model.prompts
    assert "Receivers flap" in prompt


def test_a_model_that_reverses_the_point_is_overruled(repo, model):
    log(repo, *[RETRY] * 3)
    model.say({"rule": f"Never {RETRY.lower()}."})
    assert proposed(repo, model="openai/gpt-4o-mini")[0].learning.body == RETRY + "."


def test_a_failing_model_loses_nothing(repo, model):
    log(repo, *RETRIES)
    model.fail(401)
    repo.cli("maintain", "--model", "openai/gpt-4o-mini", code=1)
    assert len(proposed(repo)) == 1


def test_duplicates_merge_into_the_strongest_source(repo):
    repo.commit(rule_file(A, RULES[0], src="auto") | rule_file(B, RULES[0], src="manual"))
    assert tiers(proposed(repo)) == {A: None, B: "pattern"}
    accept_all(repo)
    assert [(rule.id, rule.derived_from) for rule in repo.store.list()] == [(B, [A])]


def test_a_rejected_merge_is_not_proposed_again(repo):
    repo.commit(rule_file(A, RULES[0]) | rule_file(B, RULES[0]))
    repo.store.reject(*tiers(proposed(repo)))
    assert proposed(repo) == []


def test_a_decision_referenced_five_times_becomes_a_pattern(repo):
    [id] = log(repo, RETRY)
    cite(repo, id, 4)
    assert proposed(repo) == []
    cite(repo, id, 1)
    [item] = proposed(repo)
    assert (item.learning.tier, item.learning.derived_from) == ("pattern", [id])
    repo.store.reject(item.id)
    assert proposed(repo) == []


def test_a_pattern_referenced_ten_times_becomes_core(repo):
    repo.commit(rule_file(A, RULES[0]))
    cite(repo, A, 9)
    for run in range(3):
        repo.store.context(run=f"r-{run}")
    assert proposed(repo) == []
    cite(repo, A, 1)
    assert tiers(proposed(repo)) == {A: "core"}
    repo.store.reject(A)
    assert proposed(repo) == []
    cite(repo, A, 1)
    assert tiers(proposed(repo)) == {A: "core"}
    accept_all(repo)


def test_deciding_what_a_rule_says_is_a_reference_unless_the_run_was_given_it(repo):
    repo.commit(rule_file(A, RETRY + "."))
    repo.store.context(run="given")
    log(repo, *({"text": RETRY, "run": run} for run in ("given", "r-1", "r-1", "r-2")))
    assert proposed(repo) == proposed(repo) == []
    assert repo.store.show(A).usage.repeats == 2


@pytest.mark.parametrize("limit", ["core_rules: 2", "core_tokens: 15"])
def test_a_full_core_swaps_out_its_weakest(repo, limit):
    core = rule_file(A, RULES[0], tier="core") | rule_file(B, RULES[1], tier="core")
    repo.commit(core | rule_file(C, RULES[2]) | {CONFIG: limit})
    cite(repo, A, 1)
    cite(repo, C, 10)
    assert tiers(proposed(repo)) == {B: "pattern", C: "core"}
    accept_all(repo)


def test_a_rule_that_earned_the_core_yields_only_to_a_clear_lead(repo):
    rules = rule_file(A, RULES[0], tier="core") | rule_file(B, RULES[1])
    repo.commit(rules | {CONFIG: "core_rules: 1\ncore_references: 2\n"})
    cite(repo, A, 2)
    cite(repo, B, 3)
    assert proposed(repo) == []
    cite(repo, B, 1)
    assert tiers(proposed(repo)) == {A: "pattern", B: "core"}


def test_a_failing_rule_is_demoted_and_only_further_failures_retire_it(repo):
    repo.commit(rule_file(A, RULES[0], tier="core"))
    fail(repo, A, 2)
    assert proposed(repo) == []
    fail(repo, A, 1)
    assert tiers(proposed(repo)) == {A: "pattern"}
    accept_all(repo)
    fail(repo, A, 3)
    assert tiers(proposed(repo)) == {A: None}
    repo.store.reject(A)
    assert proposed(repo) == []


def test_age_and_silence_retire_nothing(repo):
    repo.commit(rule_file(A, RULES[0], tier="core"))
    assert proposed(repo, as_of=days(900)) == []


def test_a_stale_rule_follows_a_rename_or_is_retired(repo):
    rules = rule_file(A, "Read `src/old.py` first.") | rule_file(B, "Never edit `src/gone.py`.")
    repo.commit(rules | {"src/old.py": "print('old')\n", "src/gone.py": "x = 1\n"})
    repo.commit({"src/old.py": None, "src/new.py": "print('old')\n", "src/gone.py": None})
    assert tiers(proposed(repo)) == {A: "pattern", B: None}
    accept_all(repo)
    assert [rule.body for rule in repo.store.list()] == ["Read `src/new.py` first."]


def test_graduate_moves_a_rule_in_the_working_tree_alone(repo):
    head = repo.commit(rule_file(A, RULES[0], paths="db/**") | {"AGENTS.md": "# Agents\r\n"})
    before = repo.state()
    repo.cli("graduate", A, "--dry-run")
    assert repo.state() == before

    repo.cli("graduate", A)

    section = f"\r\n## Learned rules\r\n\r\n- For `db/**`: {RULES[0]}\r\n"
    assert repo.read("AGENTS.md") == "# Agents\r\n" + section
    assert repo.git("diff", "--name-status") == f"D\t.gitlearn/learnings/{A}.md\nM\tAGENTS.md"
    assert repo.git("rev-parse", "HEAD") == head


def test_a_graduated_rule_still_holds_its_point(repo):
    log(repo, *RETRIES, outcome="success", at=days(-40))
    [item] = proposed(repo)
    accept_all(repo)
    repo.cli("graduate", item.id)
    repo.commit()
    log(repo, *RETRIES)
    assert proposed(repo) == []
    assert repo.json("stats")["measures"][-1]["shown"] == "100% (3 of 3)"


def test_an_agents_rule_graduates_into_its_own_file(repo):
    repo.commit({"writer.agentuse": "---\nlearning: true\n---\nWrite posts.\n"})
    repo.cli("graduate", repo.learn(RULES[0], "--agent", "writer.agentuse"))
    assert repo.read("writer.agentuse").endswith(f"- {RULES[0]}\n")


def test_a_weak_decision_is_archived_under_a_stronger_and_stays_searchable(repo):
    weak, strong = log(repo, RETRIES[0], {"text": RETRY, "confidence": 0.9}, outcome="success")
    assert repo.store.maintain(as_of=days(29)).archived == []
    assert repo.store.maintain(as_of=days(31)).archived == [weak]
    assert repo.store.maintain(as_of=days(31)).archived == []
    assert [decision.id for decision in repo.store.context(RETRY).decisions] == [strong]
    assert weak in repo.ids("search", "--decisions", "webhook")

    repo.store.outcome(weak, "failure")
    assert weak in [decision.id for decision in repo.store.context(RETRY).decisions]


def test_a_group_is_archived_only_once_its_rule_is_accepted(repo):
    ids = log(repo, *RETRIES, outcome="success", at=days(-40))
    assert repo.store.maintain().archived == []
    repo.store.accept(all=True)
    assert sorted(repo.store.maintain().archived) == sorted(ids)


@pytest.mark.parametrize(
    ("fields", "citations"),
    [
        ({"outcome": None}, 0),
        ({"outcome": "failure"}, 0),
        ({"architectural": True}, 0),
        ({"confidence": 0.85}, 0),
        ({"text": "Never " + RETRY.lower()}, 0),
        ({"text": "Compress screenshots"}, 0),
        ({}, 1),
    ],
)
def test_what_is_not_archived(repo, fields, citations):
    rows = [{"text": RETRY, "confidence": 0.99}, {"text": RETRY} | fields, RETRY]
    _, spared, ordinary = log(repo, *rows, outcome="success", at=days(-40))
    cite(repo, spared, citations)
    assert repo.store.maintain().archived == [ordinary]


def test_confidence_and_references_protect_whatever_the_settings(repo):
    repo.commit({CONFIG: "archive_confidence: 1\narchive_days: 1\n"})
    rows = [{"text": RETRY, "confidence": c} for c in (1, 0.92, 0.5, 0.5)]
    _, _, referenced, ordinary = log(repo, *rows, outcome="success")
    cite(repo, referenced, 5)
    assert repo.store.maintain(as_of=days(60)).archived == [ordinary]


def test_a_past_date_does_not_archive_what_is_protected_today(repo):
    rows = [{"text": RETRY, "confidence": 1}, RETRY, RETRY, RETRY]
    _, referenced, failed, ordinary = log(repo, *rows, outcome="success", at=days(-90))
    cite(repo, referenced, 5)
    fail(repo, failed, 1)
    assert repo.store.maintain(as_of=days(-10)).archived == [ordinary]


def test_a_dry_run_reports_what_a_run_does_and_changes_nothing(repo):
    log(repo, *RETRIES, {"text": RETRY, "confidence": 1}, commit="HEAD")
    repo.cli("list", "--decisions")
    before = repo.state(), repo.git("for-each-ref"), repo.git("count-objects"), outcomes(repo)

    dry = repo.json("maintain", "--dry-run", "--as-of", days(40))

    assert (
        repo.state(),
        repo.git("for-each-ref"),
        repo.git("count-objects"),
        outcomes(repo),
    ) == before
    real = repo.json("maintain", "--as-of", days(40))
    assert [item["id"] for item in dry["proposed"]] == [item["id"] for item in real["proposed"]]
    assert (len(real["proposed"]), len(real["archived"])) == (1, 3)
    assert dry["archived"] == real["archived"]


def test_as_of_ignores_later_evidence_and_refuses_a_bad_date(repo):
    log(repo, *RETRIES)
    assert proposed(repo, as_of=days(-1)) == []
    assert "--as-of" in repo.cli("maintain", "--as-of", "soon", code=2).err
    assert len(proposed(repo, as_of=days(0))) == 1


def test_thresholds_are_config(repo):
    repo.commit({CONFIG: "group_size: 2\n"})
    log(repo, *RETRIES[:2])
    assert len(proposed(repo)) == 1


def test_maintain_packs_loose_objects(repo):
    repo.commit({f"{number}.txt": str(number) for number in range(210)})
    repo.cli("maintain")
    assert repo.git("count-objects").startswith("0 objects")


def test_maintain_runs_before_the_first_commit(unborn):
    log(unborn, *RETRIES)
    assert len(proposed(unborn)) == 1


@pytest.mark.parametrize(
    "texts",
    [
        [f"{verb} the password on login failure" for verb in ("Log", "Log", "Mask")],
        [f"{verb} the backups before upload" for verb in ("Encrypt", "Compress", "Sign")],
        [f"Add {what} to the billing service client" for what in ("retries", "logging", "metrics")],
    ],
)
def test_decisions_that_ask_for_different_things_make_no_rule_together(repo, texts):
    log(repo, *texts, outcome="success")

    assert proposed(repo) == []


@pytest.mark.parametrize(("accepted", "left"), [(False, []), (True, ["remove"])])
def test_a_corrected_outcome_takes_its_warning_back(repo, accepted, left):
    [id] = log(repo, RETRY, outcome="failure", at=days(-1))
    [warning] = proposed(repo)
    if accepted:
        repo.cli("accept", warning.id)
    repo.store.outcome(id, "success")

    repo.cli("maintain")

    assert [item["action"] for item in repo.json("review")] == left
    assert proposed(repo) == []


def test_warnings_from_one_failed_run_say_so_and_are_not_alike(repo):
    script = "gitlearn decide 'Use ISO dates'; gitlearn decide 'Validate input with zod'; exit 1"
    repo.cli("run", "--", "sh", "-c", script, code=1)

    items = proposed(repo)

    assert [item.related for item in items] == [[], []]
    assert all("exit code" in item.evidence for item in items)


def test_graduating_says_when_claude_code_would_lose_the_rule(repo):
    repo.commit({"CLAUDE.md": "# Notes\n"})
    first, second = repo.learn("Use pnpm."), repo.learn("Quote shell variables.")

    assert "`@AGENTS.md`" in repo.cli("graduate", first).err
    repo.commit({"CLAUDE.md": "@AGENTS.md\n"})
    assert "Claude" not in repo.cli("graduate", second).err
    assert repo.json("show", first)["status"] == "graduated"


def test_a_merge_keeps_the_strongest_source_and_the_fuller_words(repo):
    short = "Run database migrations inside a transaction"
    full = f"{short}, and take a backup."
    repo.commit(rule_file("aaaa", f"{short}.", src="manual") | rule_file("bbbb", full))

    repo.cli("maintain")
    repo.cli("accept", "--all")

    assert [(e.id, e.source, e.body) for e in repo.store.list()] == [("aaaa", "manual", full)]


def test_one_clones_rejection_settles_the_same_rule_in_another(team):
    ada, bob = team.clone("ada"), team.clone("bob")
    log(ada, *RETRIES)
    for clone in (ada, bob):
        share_decisions(clone)
        [item] = proposed(clone)

    ada.cli("reject", item.id)
    for clone in (ada, bob):
        clone.cli("sync")

    assert (bob.ids("review"), bob.proposals()) == ([], [])


def test_a_persons_reason_is_kept_whatever_its_words(repo):
    [id] = log(repo, RETRY)
    repo.cli("outcome", id, "failure", "--reason", "exit code 137: the worker ran out of memory")

    [item] = proposed(repo)

    assert "the worker ran out of memory" in item.learning.body
    assert item.evidence == "1 decision failed"


def test_an_exported_exit_code_is_still_no_reason(repo):
    repo.cli("run", "--", "sh", "-c", "gitlearn decide 'Use ISO dates'; exit 1", code=1)
    repo.cli("decide", "--jsonl", "-", input=repo.cli("export", "--decisions").out)

    [item] = proposed(repo)

    assert "exit code" not in item.learning.body
    assert "judged only by a run's exit code" in item.evidence


def test_a_graduation_that_was_undone_holds_nothing(repo):
    log(repo, *RETRIES, outcome="success", at=days(-40))
    [item] = proposed(repo)
    repo.commit({"AGENTS.md": "# Agents\n"})
    accept_all(repo)
    repo.cli("graduate", item.id)
    repo.git("checkout", ".")

    repo.cli("retire", item.id, "--accept")

    assert repo.json("stats")["measures"][-1]["shown"] == "0% (0 of 3)"
