"""What is known of particular programs. A key is a program, or a program and its subcommand."""

from __future__ import annotations

# Options that take a value. After any other option of a program, a word may or may not be a value.
VALUED = {
    "git": "-C -c --git-dir --work-tree --namespace",
    "git commit": "-m -F -t --message --file --author --date",
    "git tag": "-m -F --message",
    "git merge": "-m -s -X",
    "git push": "-o --push-option --repo",
    "git checkout": "-b -B --orphan",
    "git switch": "-c -C --create --force-create --orphan",
    "git worktree": "-b -B",
    "git restore": "-s --source",
    "git stash": "-m --message",
    "git clean": "-e --exclude",
    "git log": "-S -G --grep",
    "kubectl": "-n --namespace --context --kubeconfig --cluster --user --as --server -s -l -o -f",
    "npm": "--prefix -C --workspace -w --registry --cache --loglevel --userconfig",
    "pnpm": "--filter -F -C --dir",
    "yarn": "--cwd",
    "make": "-C --directory -f --file -I",
    "pytest": "-k -m -n -p -c -o -r -W",
    "sed": "-e -f --expression --file",
    "perl": "-e -E",
    "cp": "-t --target-directory",
    "mv": "-t --target-directory",
    "touch": "-d -r -t",
    "truncate": "-s -r",
    "curl": "-o --output -d -H -X -u",
    "wget": "-O --output-document",
}
# Options whose value, if they have one, is joined to them.
JOINED = {"git commit": "-u -S", "sed": "-i", "perl": "-i -I -M -m", "make": "-j"}
# These take any number of targets, in any order.
TARGETED = ("make", "gradle", "gradlew", "mvn", "mvnw", "just", "rake", "sbt")
# A task of theirs may have its project before it: `:app:test` is a run of `test`.
TASKS_WITH_PROJECT = ("gradle", "gradlew")
# Their long options have one dash, so `-race` is not four flags.
NO_BUNDLES = (
    *("find", "go", "terraform", "tofu", "java", "mvn", "mvnw", "xcodebuild", "ffmpeg", "gcc"),
)
# Spellings of one flag. The first stands for the rest.
SAME_FLAGS = {
    "git add": "--all -A, --dry-run -n",
    "git branch": "--delete -d, --force -f",
    "git checkout": "--force -f",
    "git clean": "--force -f, --dry-run -n",
    "git commit": "--no-verify -n, --all -a, --message -m, --signoff -s",
    "git mv": "--dry-run -n",
    "git push": "--force -f, --delete -d, --set-upstream -u, --dry-run -n",
    "git rebase": "--interactive -i",
    "git restore": "--staged -S, --worktree -W",
    "git rm": "--dry-run -n",
    "git tag": "--list -l",
    "rm": "--recursive -r -R, --force -f",
    "cp": "--target-directory -t",
    "mv": "--target-directory -t",
    "chmod": "--recursive -R",
    "chown": "--recursive -R",
    "sed": "--in-place -i, --expression -e, --file -f",
    "perl": "--in-place -i, --expression -e -E",
    "tee": "--append -a",
    "curl": "--insecure -k, --output -o",
    "wget": "--output -O --output-document",
    "make": "--dry-run -n --just-print --recon",
    "just": "--dry-run -n",
    "rsync": "--dry-run -n",
    "gradle": "--dry-run -m",
    "gradlew": "--dry-run -m",
    "npm": "--global -g, --force -f, --save-dev -D",
    "pip": "--upgrade -U, --editable -e, --requirement -r",
    "pre-commit": "--all-files -a",
    "docker": "--volumes -v, --all -a",
    "kubectl": "--namespace -n, --all-namespaces -A",
}
SAME_SUBCOMMANDS = {
    "npm": {"i": "install", "add": "install", "t": "test", "run-script": "run"},
    "mise": {"r": "run"},
}
# Older names. A rule that names the old one is about the name, so this holds one way only.
OLD_NAMES = {"docker-compose": "docker compose", "podman-compose": "podman compose"}
# The interpreter of a script that is run by its path.
INTERPRETERS = {".py": "python3", ".rb": "ruby", ".js": "node", ".php": "php"}
# With one of these flags, or as its next word, a subcommand only reads.
READ_ONLY = {
    "git stash": "list show",
    "git worktree": "list",
    "git remote": "show get-url",
    "git submodule": "status summary",
    "git notes": "list show",
    "git tag": "--list --contains --points-at",
    "git branch": "--list --show-current --contains --merged --no-merged",
    "git config": "get list --get --get-all --get-regexp --list -l",
    "git apply": "--check",
    "npm config": "get list",
    "pip config": "get list",
    "kubectl rollout": "status history",
    "terraform state": "list show",
    "terraform workspace": "list show",
}
# With at most this many operands, and no flag but those below, a subcommand only prints.
READ_ONLY_UP_TO = {"git tag": 0, "git branch": 0, "git remote": 0, "git config": 1}
READING_FLAGS = {"-a", "--all", "-r", "-v", "-vv", "--sort", "--format", "--global", "--local"}
# A path in a rule never means these, which the shell runs itself.
SHELL_BUILTINS = (
    *("test", "echo", "printf", "cd", "set", "read", "kill", "time", "exec", "export", "wait"),
    *("source", "eval", "type", "true", "false", "help", "history", "hash", "pwd"),
)
# Programs leave these beside anyone's files, and make them again.
CACHES = {"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".DS_Store", "Thumbs.db"}

# With one of these flags, a run checks nothing, and so is not the step that a rule needs.
CHECKS_NOTHING = {
    "*": "--version --watch --watchAll --list --show-config --showConfig --print-config --init",
    "pytest": "-V --collect-only --co --fixtures --markers --setup-plan --setup-only",
    "jest": "--listTests --clearCache",
    "go": "-list -c -n",
    "cargo": "-V --no-run",
    "make": "-q --question -t --touch -v -i --ignore-errors",
    "mvn": "-DskipTests -Dmaven.test.skip",
    "mvnw": "-DskipTests -Dmaven.test.skip",
    "tox": "-l -a --notest",
    "nox": "-l --install-only",
    "ruff": "--exit-zero --show-files --show-settings",
    "flake8": "--exit-zero",
    "pylint": "--exit-zero",
    "mypy": "-V",
    "tsc": "-v -w",
    "eslint": "-v",
    "dotnet": "--list-tests",
}
# For a step, these are the same program.
SAME_FOR_STEPS = {"gradlew": "gradle", "mvnw": "mvn", "gmake": "make", "py.test": "pytest"}
PACKAGE_MANAGERS = ("npm", "pnpm", "yarn", "bun")
# Without `run`, these words are the package manager's own, and not a script of package.json.
OWN_WORDS = (
    *("add", "audit", "config", "create", "dedupe", "deploy", "dlx", "env", "exec", "i", "import"),
    *("info", "init", "install", "link", "list", "ls", "npm", "outdated", "pack", "patch", "prune"),
    *("publish", "rebuild", "remove", "rm", "run", "setup", "unlink", "up", "update", "upgrade"),
    *("version", "why", "workspace", "workspaces", "x"),
)
# Of npm's own words, these run the script of the same name.
NPM_SCRIPTS = ("test", "start", "stop", "restart")
BUN_OWN_WORDS = ("test", "build")
