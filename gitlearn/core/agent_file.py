"""An agent file's `model` and `learning` settings."""

from __future__ import annotations

import posixpath
import re
from typing import Any

from gitlearn.core.config import file_problem, line_of, read_settings, read_text
from gitlearn.core.decoding import decode, load_yaml, split_front_matter
from gitlearn.core.errors import GitlearnError
from gitlearn.core.layout import Agent, agent_name, safe_path
from gitlearn.core.problem import Problem


def is_agent_file(path: str, data: bytes) -> bool:
    """Any markdown file can be named as an agent, but only these are found unasked."""
    if path.endswith(".agentuse"):
        return True
    front_matter = split_front_matter(data.decode("utf-8-sig", "replace"))[0]
    return bool(re.search(r"(?mi)^learning[ \t]*:", front_matter or ""))


def parse_agent(path: str, data: bytes) -> Agent:
    """Never raises: what cannot be read is among the agent's problems."""
    agent = Agent(agent_name(path), path, capture=False, learns=False)
    try:
        text = decode(data, "the file")
        front_matter, rest = split_front_matter(text)
        # The blank line stands for the opening `---`, so that errors name the file's own line.
        raw = load_yaml("\n" + (front_matter or ""), "the front matter")
    except GitlearnError as error:
        return agent._replace(problems=[file_problem(error)])
    if front_matter is None and re.search(r"(?mi)^learning[ \t]*:", rest):
        message = "`learning` is outside front matter: start the file with `---`, settings, `---`"
        return agent._replace(problems=[Problem(line_of("learning", text), message)])

    if not isinstance(raw, dict):
        return agent
    top = {str(key).lower(): value for key, value in raw.items()}
    if isinstance(top.get("model"), str):
        agent = agent._replace(model=_model(top["model"]))
    if "learning" not in top:
        return agent
    learning = top["learning"]
    if learning is None:
        learning = {}
    elif not isinstance(learning, dict):
        learning = {"learning": learning}
    return _with_learning(agent, path, learning, text)


def _with_learning(agent: Agent, path: str, raw: dict[Any, Any], text: str) -> Agent:
    readers = {
        "learning": _flag,
        # AgentUse's mapping says how it captures, and so that it does.
        "capture": lambda value: isinstance(value, dict) or _flag(value),
        "apply": _flag,
        "criteria": read_text,
        "max": _most,
        "model": _model,
        "evaluate": lambda value: value if isinstance(value, bool) else read_text(value),
        "file": lambda value: _collection(path, read_text(value)),
    }
    values, problems = read_settings(raw, readers, text)
    default = values.get("learning", True)
    evaluate = values.get("evaluate", default)
    if "evaluate" in values:
        message = "learning.evaluate is deprecated: use `capture: true`, and `criteria` for text"
        problems.append(Problem(line_of("evaluate", text), message, "warning"))
    return agent._replace(
        learns=True,
        capture=values.get("capture", bool(evaluate)),
        apply=values.get("apply", default),
        criteria=values.get("criteria", evaluate if isinstance(evaluate, str) else None),
        collection=values.get("file"),
        problems=problems,
        max_applied=values.get("max"),
        learning_model=values.get("model"),
    )


def _model(value: Any) -> str:
    # AgentUse lets the name of a key follow these providers' models.
    return re.sub(r"^((?:anthropic|openai):(?!ft:)[^:]+):\w+$", r"\1", read_text(value))


def _most(value: Any) -> int:
    if not re.fullmatch(r"[0-9]{1,2}", str(value).strip()) or not 1 <= int(value) <= 50:
        raise ValueError("use a whole number from 1 to 50")
    return int(value)


def _flag(value: Any) -> bool:
    if str(value).lower() not in ("true", "false"):
        raise ValueError("use true or false")
    return str(value).lower() == "true"


def _collection(agent_file: str, value: str) -> str:
    value = value.replace("\\", "/")
    if not value.endswith(("/", ".md")):
        raise ValueError("name a .md file, or a folder with a trailing /")
    try:
        path = safe_path(posixpath.join(posixpath.dirname(agent_file), value))
    except GitlearnError:
        raise ValueError("name a place inside the repository") from None
    location = path + "/" if value.endswith("/") else path
    if agent_file == location or agent_file.startswith(path + "/"):
        raise ValueError("name a place that does not hold the agent file")
    return location
