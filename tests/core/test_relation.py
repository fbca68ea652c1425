import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitlearn.core.relate.claims import claim_of
from gitlearn.core.relate.relation import Relation, relate, same_text, text_key


def verdict(a, b, **options):
    relation = relate(a, b, **options)
    assert relation == relate(b, a, **options)
    return relation and (relation.kind, relation.sure)


def pairs(table):
    return pytest.mark.parametrize(
        ("a", "b"), [line.strip().split(" // ") for line in table.strip().splitlines()]
    )


@pairs("""
    Always use pnpm // Never use pnpm
    Friday deploys are allowed // Friday deploys are not allowed
    Friday deploys are allowed // Friday deploys are forbidden
    Mock the database in tests // Don’t mock the database in tests
    Use barrel files // Avoid barrel files
    Use uv, not pip // Use pip, not uv
    Prefer composition over inheritance // Prefer inheritance over composition
    Use fetch instead of axios // Use axios rather than fetch
    Use tabs for indentation // Use spaces for indentation
    Indent with 2 spaces // Indent with 4 spaces
    Set the timeout to 30 seconds // Set the timeout to 30 minutes
    Retry failed uploads three times // Retry failed uploads 5 times
    Keep coverage above 80% // Keep coverage above 90%
    Use Python 3.11 // Use Python 3.12
    周五允许部署 // 周五不允许部署
    请使用pnpm安装依赖 // 不要使用pnpm安装依赖
    金曜日にデプロイしてください // 金曜日にデプロイしないでください
    pipではなくuvを使う // uvではなくpipを使う
    Usa siempre pnpm // Nunca uses pnpm
    Despliega los viernes // No despliega los viernes
    Verwende immer pnpm // Verwende niemals pnpm
    Freitags deployen ist erlaubt // Freitags deployen ist nicht erlaubt
    Utilisez toujours pnpm // N'utilisez jamais pnpm
    Il faut déployer le vendredi // Il ne faut pas déployer le vendredi
""")
def test_opposed_and_otherwise_the_same(a, b):
    assert verdict(a, b) == ("conflict", True)


@pairs("""
    Use tabs // Use spaces for indentation
    Run the seed script // Never run the seed script in production
    Use Redux for shared state // Use Zustand for shared state
    Use black to format Python files // Use ruff to format Python files
    Run migrations before deploying // Run migrations after deploying
    Run the linter before the tests // Run the tests before the linter
    Enable caching in the build // Disable caching in the build
    Upgrade npm every month // Upgrade yarn every month
    Always use pnpm; it is fast and saves disk // Never use pnpm, because our host lacks symlinks
""")
def test_doubtful_conflicts_are_not_sure(a, b):
    assert verdict(a, b) == ("conflict", False)


@pairs("""
    Use UTC // use utc.
    はい // はい
    🚀 // 🚀
    ??? // ???
    Do it // do it!
    Use `any` // Use any
    टैब का उपयोग करें // टैब का उपयोग करें।
    Use uv, not pip // Never use pip, use uv
    Always run the linter before pushing. // Run the linter before you push.
    Run the tests before pushing // Before pushing, run the test suite
    Don't forget to update the changelog // Update the changelog
    Never commit secrets to the repository // Do not commit secrets to the repo
    Use pnpm to install packages // Install dependencies with pnpm
    Store timestamps in UTC in the database // Timestamps in the database must be stored as UTC
    提交前必须运行测试 // 请在提交前运行测试。
""")
def test_duplicates(a, b):
    assert verdict(a, b) == ("duplicate", True)


@pairs("""
    Service alpha needs a restart after deploys // Service beta needs a restart after deploys
    Service A needs a restart after deploys // Service E needs a restart after deploys
    Rule 1 says to restart the queue workers // Rule 2 says to restart the queue workers
    Port 8001 is reserved for the proxy // Port 8002 is reserved for the proxy
    Give shard 1 a timeout of 10 seconds // Give shard 2 a timeout of 20 seconds
    Shard 1 runs with 1 worker // Shard 2 runs with 2 workers
    Pass -f to the sync script in CI // Pass -F to the sync script in CI
    Turn on request logging in staging // Turn off request logging in staging
    Copy build artifacts to the bucket // Copy build artifacts from the bucket
    Run tests // Run tests in Docker
    Run tests before pushing // Run tests before pushing, except for docs
    Cache pages when the flag is set // Do not cache pages when the flag is not set
    Use tabs for Go and spaces for Python // Use spaces for Go and tabs for Python
""")
def test_another_rule_in_much_the_same_words_neither_skips_nor_fails(a, b):
    assert verdict(a, b) in (None, ("similar", False), ("conflict", False))


@pairs("""
    Never push without running the tests // Run the tests before pushing
    Never commit secrets, keys or tokens // Never commit tokens, keys or secrets
    Friday deploys are not allowed // Never deploy on Friday
    Use uv, not pip // Avoid pip
    Never use npm // Use yarn
    Pin versions to avoid drift // Pin versions, because drift hurts
""")
def test_rules_that_agree_do_not_conflict(a, b):
    assert verdict(a, b) not in (("conflict", True), ("conflict", False))


@pairs("""
    The cache is not shared between workers // The API is not versioned
    Always use UTC. // Always run the linter before pushing.
    Never commit secrets // Always commit the lock file
    Do it // Do that
    提交前必须运行测试 // 日志里不要打印密码
""")
def test_unrelated(a, b):
    assert verdict(a, b) is None


def test_chinese_rules_that_differ_by_a_synonym_are_similar():
    assert verdict("提交代码前必须运行测试", "提交代码前必须执行测试") == ("similar", False)


def test_duplicate_overlap_is_the_threshold():
    a, b = "Run the tests before pushing", "Run the unit tests before pushing"
    assert relate(a, b, 0.8) == Relation("duplicate", 0.8, True)
    assert relate(a, b, 0.9) == Relation("similar", 0.8, False)


@pytest.mark.parametrize(
    "other", ["DON'T USE HARD-CODED PATHS", "\ufeffdon’t  use\r\n**hard coded** `paths`!\n"]
)
def test_same_text_ignores_case_punctuation_and_space(other):
    assert same_text("Don't use hard-coded paths.", other)


@pairs("""
    Use C++ // Use C#
    Use C // Use C#
    Pass -f // Pass -F
    Keep x < y // Keep x > y
    Use == // Use !=
    Use == // Use ===
    Wait 1.5 s // Wait 15 s
    Set nice to -5 // Set nice to 5
    Quote with `'` // Quote with `"`
    किताब // कताब
""")
def test_same_text_keeps_meaningful_symbols(a, b):
    assert not same_text(a, b)


@given(st.text(), st.text())
def test_any_text_is_its_own_duplicate_and_order_never_matters(a, b):
    assert verdict(a, a) == ("duplicate", True)
    assert relate(a, b) == relate(b, a)
    assert claim_of(a).key == text_key(a)


@pairs("""
    Keep coverage > 80 // Keep coverage < 80
    Compare with == in JS // Compare with === in JS
""")
def test_another_operator_is_a_conflict(a, b):
    assert verdict(a, b)[0] == "conflict"


@pytest.mark.parametrize(
    "pair",
    [
        ("Signed commits are allowed.", "Signed commits are required."),
        ("Encrypt all database backups.", "Encrypt some database backups."),
        ("Split source files over 300 lines.", "Split source files at most 300 lines."),
        ("Mock the gateway in unit tests.", "It was a mistake to mock the gateway in unit tests."),
        ("Mock the gateway in unit tests.", "Mocking the gateway in unit tests is pointless."),
        (
            "Do not deploy the API until the tests pass.",
            "Deploy the API only after the tests pass.",
        ),
    ],
)
def test_in_doubt_a_pair_is_only_similar(pair):
    assert relate(*pair).kind == relate(*reversed(pair)).kind == "similar"


def test_a_contrast_needs_no_comma():
    assert (
        relate("We use pytest not unittest", "Use unittest for tests, not pytest.").kind
        == "conflict"
    )
