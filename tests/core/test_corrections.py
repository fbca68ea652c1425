import pytest

from gitlearn.core.detect.corrections import corrections
from gitlearn.core.transcript import Turn

AGENT = Turn("agent", "Done.", "a")


def drafts(text, before=(AGENT,)):
    return [draft for _, draft in corrections([*before, Turn("person", text, "p")])]


def bodies(text, **kwargs):
    return [draft.body for draft in drafts(text, **kwargs)]


@pytest.mark.parametrize(
    "text",
    [
        "From now on, run the linter before committing.",
        "From now on, summarise each change in one line.",
        "Going forward, commit messages should be in English.",
        "Next time ask before deleting files.",
        "Always use UTC.",
        "Always pin versions, since upstream might break.",
        "Always make sure that migrations are reversible.",
        "Never edit `schema.gen.ts`. It is generated from the schema.",
        "Never use pip. Use uv instead.",
        "We never commit directly to main.",
        "When writing tests, always use fixtures, e.g. tmp_path.",
        "In this repo we use tabs.",
        "You should never push to main because it deploys.",
        "Don't put emojis in commit messages.",
        "Keep intros under 100 words from now on",
        "Don't use pip, use uv.",
        "以后都用 uv 安装依赖。",
        "永远不要直接提交到 main 分支。",
        "今後はコミット前に必ずテストを実行してください。",
        "npmではなくpnpmを使ってください。",
        "A partir de ahora, usa uv para instalar paquetes.",
        "Nunca hagas push a main.",
        "Ab jetzt bitte immer pnpm verwenden.",
        "Verwende niemals globale Variablen.",
        "Désormais, utilise pnpm.",
        "Ne modifie jamais les fichiers générés.",
    ],
)
def test_a_standing_rule_is_kept_word_for_word(text):
    assert bodies(text) == [text]


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        ("No, we use pnpm here, not npm", "We use pnpm here, not npm"),
        ("No, use uv, not pip", "Use uv, not pip"),
        ("ugh, never commit .env files. Now fix the test.", "Never commit .env files."),
        ("Fix the bug, and from now on run ruff first.", "From now on run ruff first."),
        ("Always use UTC, now fix the test.", "Always use UTC"),
        ("Thanks!\r\n\r\n- **ALWAYS** pin versions\r\n- fix it", "ALWAYS pin versions"),
        ("Don’t ever log passwords", "Don’t ever log passwords"),
        ("不对，我们用 pnpm，不用 npm。", "我们用 pnpm，不用 npm。"),
        ("Nein, wir verwenden pnpm, nicht npm.", "Wir verwenden pnpm, nicht npm."),
        ("Non, utilise uv, pas pip.", "Utilise uv, pas pip."),
        ("No, usa uv, no pip.", "Usa uv, no pip."),
    ],
)
def test_only_the_durable_part_is_kept(text, rule):
    assert bodies(text) == [rule]


@pytest.mark.parametrize(
    "text",
    [
        "Add a retry to the upload function.",
        "Should we always use UTC?",
        "why do you always use pip",
        "Never mind.",
        "We use React and the page is not loading.",
        "Going forward with option B.",
        "Don't add tests to utils.py",
        "never mind, use the old one",
        "It always crashes.",
        "Always crashes on startup",
        "Never seen this error before.",
        "We never got the webhook.",
        "We always get a 500 on login.",
        "Don't do that yet.",
        "Don't use docker for now.",
        "For now, always use the staging database.",
        "Never do that again.",
        "From now on do it like that.",
        "Always run it first.",
        "Don't touch the tests.",
        "No, use a set instead of a list.",
        "No, use blue, not red.",
        "Use the task queue, not a thread.",
        "Run pytest and tell me what is not passing.",
        "Use curl to check why the server is not responding.",
        "The function should never return null.",
        "Write a parser, never mind the edge cases.",
        "In the future we might move to Postgres.",
        "Add an index so it is faster in the future.",
        "Next time it happens I'll send the log.",
        "```\nAlways use UTC.\n```",
        "> Always use UTC.",
        'The docs say "Stop. Always use UTC." but it fails.',
        "The linter says: never use var.",
        "Here is the output:\nNever run as root.\nAlways use a venv.",
        "WARNING: Never run pip as root.",
        "2026-01-02 10:00:01 note: always use a lock",
        "程序总是崩溃。",
        "修改以后请运行测试。",
        "以后不要这样做。",
        "いつもクラッシュします。",
        "今回は必ずテストを実行してください。",
        "Siempre falla al iniciar.",
        "Nunca hagas eso.",
        "Es stürzt immer ab.",
        "Immer noch die gleichen Fehlermeldungen.",
        "Ça ne marche jamais.",
        "Ne fais jamais ça.",
    ],
)
def test_most_words_teach_nothing(text):
    assert bodies(text) == []


def test_a_choice_of_tool_in_the_first_prompt_only_specifies_the_task():
    assert bodies("Use jest, not mocha.", before=()) == []
    assert bodies("No, use jest, not mocha.", before=()) == ["Use jest, not mocha."]


def test_a_program_that_the_agent_ran_is_a_tool():
    ran = Turn("tool", "", "t", command="oldgen build")
    assert bodies("No, use newgen, not oldgen.") == []
    assert bodies("No, use newgen, not oldgen.", before=[ran]) == ["Use newgen, not oldgen."]


def test_only_a_person_corrects():
    assert corrections([Turn(role, "Always use UTC.", role) for role in ("agent", "tool")]) == []


def test_drafts_carry_category_source_and_evidence():
    never, always = drafts("No, never push to main. Always use UTC.")
    assert (never.category, always.category) == ("warning", "pattern")
    assert (never.source, never.confidence) == ("approval", 0.95)
    assert never.evidence == "never push to main."


@pytest.mark.parametrize(
    "text",
    [
        "From now on, always run the\nlinter before you push.",
        "From now on, never push to main\nunless I ask you to.",
        "Always squash commits before merging. Except on release branches.",
        "Never use pip. It breaks the lock file. Unless uv is missing.",
        "Ab jetzt immer pathlib bzw. httpx verwenden.",
        "Ab jetzt bitte immer Typannotationen verwenden, z. B. bei allen Funktionen.",
    ],
)
def test_a_rule_is_not_cut_short(text):
    assert bodies(text) == [text.replace("\n", " ")]


def test_a_short_line_that_is_whole_ends_the_rule():
    assert bodies("never use pip\nadd the endpoint") == ["Never use pip"]


@pytest.mark.parametrize("head", ["From now on:", "From now on, follow these rules:"])
def test_a_cue_over_a_list_opens_each_item(head):
    text = f"{head}\n1. Use ruff for formatting\n2. put tests under tests/unit\nThen:\n- run it"

    assert bodies(text) == [
        "From now on, use ruff for formatting",
        "From now on, put tests under tests/unit",
    ]


@pytest.mark.parametrize(
    "opening", ["How many times do I have to tell you:", "I already told you to"]
)
def test_exasperation_is_dropped(opening):
    assert bodies(f"{opening} use pnpm, not npm.") == ["Use pnpm, not npm."]


@pytest.mark.parametrize(
    "text",
    [
        "今後の予定をREADMEに追加してください。",
        "必ずしも必要ではないので、この関数を削除して。",
        "Wir haben nie eine Antwort vom Server bekommen.",
        "Next time the job runs it should pick up the new file.",
    ],
)
def test_a_cue_in_another_sense_teaches_nothing(text):
    assert bodies(text) == []


def test_a_correction_can_be_taken_back():
    said = [Turn("person", "Always use UTC.", "1"), Turn("person", "From now on, use tabs.", "2")]

    assert bodies("Actually scratch that, keep spaces.", before=said) == ["Always use UTC."]
