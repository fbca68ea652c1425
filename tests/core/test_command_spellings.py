import pytest

from gitlearn.core.triggers import commands, patterns


@pytest.mark.parametrize(
    ("pattern", "refused", "passed"),
    [
        ("bin/test", ["./bin/test", "cd bin && ./test", "sh bin/test"], ["test -d a"]),
        ("git stash", ["git stash -u", "git stash push -m list"], ["git stash list"]),
        ("git stash list", ["git stash list"], ["git stash"]),
        ("git tag", ["git tag v1"], ["git tag -l 'v*'"]),
        ("git clean -fd", ["git clean -fdx"], ["git clean -fdn", "git clean -fd --dry-run"]),
        ("git commit", ["git commit -n"], ["git commit --dry-run"]),
        ("kubectl apply", ["kubectl apply --dry-run=none"], ["kubectl apply --dry-run=client"]),
        ("npm", ["npm publish --dry-run"], ["pnpm test"]),
        (
            "kubectl --context prod",
            ["kubectl --context=prod get pods", "kubectl get pods --context prod"],
            ["kubectl --context dev -n prod get pods", "kubectl --context dev get ns prod"],
        ),
        ("fly --env prod", ["fly deploy --env=prod"], ["fly --env dev --app prod"]),
        ("rm -r build", ["rm build -r", "rm -r -f build", "rm -r dist build"], ["rm -r dist"]),
        ("git reset --hard main", ["git reset main --hard"], ["git reset --hard HEAD"]),
        ("kubectl delete", ["kubectl --request-timeout 5s delete pod"], ["kubectl get delete"]),
        ("cargo publish", ["cargo +nightly publish"], ["cargo +nightly build"]),
        ("docker compose down -v", ["docker-compose down --volumes"], ["docker-compose down"]),
        ("docker-compose up", ["docker-compose up"], ["docker compose up"]),
        ("python manage.py flush", ["./manage.py flush"], ["./manage.py check"]),
        ("python", ["python a.py"], ["./a.py"]),
        (
            "prisma db push",
            [f"{runner} prisma db push" for runner in ("yarn workspace db", "yarn run", "bun run")],
            ["yarn add prisma db push"],
        ),
        ("./gradlew publish", ["./gradlew clean publish"], ["./gradlew publishLocal"]),
        ("./gradlew publish", ["./gradlew :lib:publish"], ["./gradlew :publish:test"]),
        ("gradle :a:clean", ["gradle :a:clean"], ["gradle clean", "gradle :b:clean"]),
        ("gradle", ["gradle build"], ["./gradlew build"]),
        ("make lint test", ["make test lint"], ["make test"]),
        ("pnpm dev", ["pnpm run dev"], ["npm run dev"]),
        ("npm run test", ["npm test", "npm t"], ["npm run test:unit"]),
        ("bun test", ["bun test"], ["bun run test"]),
        ("pnpm deploy", ["pnpm deploy"], ["pnpm run deploy"]),
        (
            "pip install",
            [
                "echo 'pip install x' | sh",
                "cat <<E | bash\npip install x\nE",
                "time { pip install x; }",
            ],
            ["echo 'pip install x' | wc", "cat <<E >a.sh\npip install x\nE"],
        ),
        ("git push --force", ["cd a && git push 2>&1 --force"], ["git push --force-with-lease"]),
    ],
)
def test_a_pattern_matches_what_does_the_same_and_no_more(pattern, refused, passed):
    assert [line for line in refused + passed if commands.matching([pattern], [], line)] == refused
    for line in refused:
        assert patterns.words_of(line) >= set(commands.key_words(pattern))
