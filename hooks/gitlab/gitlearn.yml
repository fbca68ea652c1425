# Written by `gitlearn install gitlab`. Include it from .gitlab-ci.yml.
.gitlearn:
  image: python:3.12
  # This stage exists whatever yours are called, and the job need not wait for them.
  stage: .post
  needs: []
  variables:
    # Where pip finds gitlearn, such as git+https://HOST/OWNER/gitlearn.git@TAG
    GITLEARN_SOURCE: ""
    # `stale`, `resurrected` and outcomes read history.
    GIT_DEPTH: "0"
  before_script:
    - pip install "${GITLEARN_SOURCE:?set it in this file}"

gitlearn-lint:
  extends: .gitlearn
  variables:
    # To have a model judge changes against every rule, name it here as PROVIDER/MODEL, and save its
    # key as the masked variable GITLEARN_JUDGE_KEY. A fork's merge request is never judged.
    GITLEARN_JUDGE_MODEL: ""
  # No `rules`: one for merge requests would make a pipeline of its own, and hide your tests.
  script:
    - if [ -n "$GITLEARN_JUDGE_MODEL" ]; then pip install "gitlearn[llm]"; fi
    - |
      # Without the commit that the branch began on, its changes cannot be told from the target's.
      if [ "$(git rev-parse --is-shallow-repository)" = true ]; then
        git fetch --quiet --no-tags --unshallow origin "$(git rev-parse HEAD)"
      fi
      # The default branch is linted whole, for the report that merge requests are compared with.
      if [ -n "$CI_COMMIT_BRANCH" ] && [ "$CI_COMMIT_BRANCH" = "$CI_DEFAULT_BRANCH" ]; then
        git config gitlearn.trust HEAD
        gitlearn lint --format gitlab > gitlearn-quality.json || true
        exit 0
      fi
      # In a fork's pipeline, origin is the fork, so the target is fetched from its own project.
      target=origin
      if [ "${CI_MERGE_REQUEST_PROJECT_ID:-$CI_PROJECT_ID}" != "$CI_PROJECT_ID" ]; then target="$CI_MERGE_REQUEST_PROJECT_URL.git"; fi
      base=$CI_MERGE_REQUEST_DIFF_BASE_SHA
      if git fetch --quiet --no-tags "$target" "refs/heads/${CI_MERGE_REQUEST_TARGET_BRANCH_NAME:-$CI_DEFAULT_BRANCH}"; then
        base=$(git rev-parse FETCH_HEAD)
      fi
      git config gitlearn.trust "$base"
      gitlearn review HEAD --base "$base" --format markdown > gitlearn-changes.txt || true
      set --
      if [ -n "$GITLEARN_JUDGE_MODEL" ] && [ -n "$GITLEARN_JUDGE_KEY" ] &&
        [ "$CI_MERGE_REQUEST_SOURCE_PROJECT_ID" = "$CI_MERGE_REQUEST_PROJECT_ID" ]; then
        export "$(echo "${GITLEARN_JUDGE_MODEL%%/*}" | tr a-z A-Z)_API_KEY=$GITLEARN_JUDGE_KEY"
        set -- --judge --model "$GITLEARN_JUDGE_MODEL"
      elif [ -n "$GITLEARN_JUDGE_MODEL" ]; then
        echo "The judge did not run: this is a fork's change, or GITLEARN_JUDGE_KEY is not set."
      fi
      status=0
      gitlearn lint --base "$base" || status=$?
      gitlearn check --base "$base" "$@" || status=$?
      # GitLab takes one report from a job. The judge's answers are kept, so this costs no second call.
      gitlearn lint --base "$base" --format gitlab > .git/lint.json || true
      gitlearn check --base "$base" "$@" --format gitlab > .git/check.json || true
      join='import json, sys; print(json.dumps([x for f in sys.argv[1:] for x in json.loads(open(f).read() or "[]")]))'
      # Without -I, a json.py in the merge request would be run.
      python -I -c "$join" .git/lint.json .git/check.json > gitlearn-quality.json
      exit "$status"
  artifacts:
    when: always
    expose_as: rule changes
    paths: [gitlearn-changes.txt]
    reports:
      codequality: gitlearn-quality.json

# Add a weekly pipeline schedule, and a masked GITLEARN_TOKEN variable that may push.
gitlearn-maintain:
  extends: .gitlearn
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule" && $GITLEARN_TOKEN
  variables:
    GITLEARN_PERSON: maintenance
  script:
    - |
      git config user.name "$GITLAB_USER_NAME"
      git config user.email "$GITLAB_USER_EMAIL"
      git config --unset gitlearn.trust || true
      git remote set-url origin "$CI_PROJECT_URL.git"
      git config credential.helper '!f() { echo username=oauth2; echo "password=$GITLEARN_TOKEN"; }; f'
      gitlearn sync
      gitlearn maintain --model none
      status=0
      gitlearn shared update || status=$?
      gitlearn pr
      gitlearn sync
      exit "$status"
