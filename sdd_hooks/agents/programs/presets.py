"""The command lines of the agent programs that we know."""

import json
import re
import shlex
from glob import glob
from typing import Any

from sdd_hooks.agents.programs import all_modules, roles
from sdd_hooks.agents.programs.runs import Wording
from sdd_hooks.model.policy import Policy
from sdd_hooks.model.review import WORKERS, stages_of
from sdd_hooks.model.task import distinct
from sdd_hooks.runners.detection import propose
from sdd_hooks.store import schemas

_PROGRAMS = all_modules()
# That of all the programs together: a user's own command line may start any of them.
WORDING = Wording(
    *(
        "|".join(filter(None, patterns))
        for patterns in zip(*(each.WORDING for each in _PROGRAMS.values()), strict=True)
    )
)

# The usual ways to run some of a project's tests, by the words in a check and the files at the
# root that call for them.
_TEST_COMMANDS = {
    (r"python|pytest|tox", "pyproject.toml setup.py setup.cfg test*.py test*/*.py"): (
        *("pytest", "python -m pytest", "python3 -m pytest"),
        *("python -m unittest", "python3 -m unittest"),
    ),
    (r"\buv\b", "uv.lock"): ("uv run pytest", "uv run python -m pytest"),
    (r"poetry", "poetry.lock"): ("poetry run pytest",),
    (r"\b(np[mx]|node)\b", "package.json"): (
        *("npm test", "npm run test", "node --test"),
        *("npx jest", "npx vitest", "npx mocha"),
    ),
    (r"pnpm", "pnpm-lock.yaml"): ("pnpm test", "pnpm vitest", "pnpm jest"),
    (r"yarn", "yarn.lock"): ("yarn test", "yarn vitest", "yarn jest"),
    (r"\bbun\b", "bun.lock*"): ("bun test",),
    (r"\bgo\b", "go.mod"): ("go test",),
    (r"cargo", "Cargo.toml"): ("cargo test",),
    (r"rspec", ".rspec"): ("rspec", "bundle exec rspec"),
}


def command_line(name: str, model: str, role: str, policy: Policy) -> str:
    program = _PROGRAMS[name]
    if role in WORKERS:
        permissions, ending = (
            program.PRESET.edits,
            program.worker_options(_allowed_commands(policy)),
        )
    else:
        schema = json.dumps(_schema(role, strict=False), separators=(",", ":"))
        permissions, ending = program.PRESET.reads, program.reviewer_options(schema)
    choice = model and f"--model {shlex.quote(model)}"
    words = [program.PRESET.headless, permissions, choice, program.PRESET.no_plugins(), ending]
    return " ".join(filter(None, words))


def streams(line: str) -> bool:
    """Tell whether the command prints events as it works, so that silence means trouble."""
    return line.startswith(tuple(each.PRESET.headless for each in _PROGRAMS.values()))


def warning_for(line: str) -> str:
    """Say so if the line starts a program that we know, without what its preset would add."""
    name, model = roles.asked_for(line)
    if name not in roles.NAMES or re.search(_PROGRAMS[name].PRESET.permissions, line):
        return ""
    return (
        f"`{line}` runs as typed, without the flags of the {name} preset that make it headless "
        "and keep reviewers read-only. To choose a model and keep them, "
        f"write `{name}:{model or 'MODEL'}`"
    )


def _allowed_commands(policy: Policy) -> list[str]:
    """Return the patterns of the commands that a worker needs, for a program that asks."""
    checks = [*policy.checks.values(), *propose(()).values()]
    tests = [
        command
        for (words, files), commands in _TEST_COMMANDS.items()
        if re.search(words, " ".join(checks)) or any(map(glob, files.split()))
        for command in commands
    ]
    # The program judges each command of a line by itself. A comma or a bracket would end the
    # rule early, and a star would widen it.
    parts = (part.strip() for check in checks for part in re.split(r"&&|\|\||;", check))
    fit = [each for each in parts if each and not re.search(r"[,()*\n]", each)]
    stems = [stem[0] for each in fit if (stem := re.match(r"\S*(pytest|jest|vitest)\b", each))]
    commands = distinct([*tests, *stems, *fit])
    shortest = [c for c in commands if not c.startswith(tuple(f"{e} " for e in commands))]
    leads = ("", "sdd-hooks run -- ", "sdd-hooks run --red -- ")
    return [
        *("git diff *", "git status *", "sdd-hooks run", "sdd-hooks run --red"),
        *(f"{lead}{each} *" for lead in leads for each in shortest),
    ]


def strict_schema(role: str) -> str:
    """Return the reply's schema as OpenAI's API takes it: every key is there, though null."""
    return json.dumps(_schema(role, strict=True))


def _schema(role: str, *, strict: bool) -> dict[str, Any]:
    whole = schemas.load("reply")
    # What drive knows itself is not asked for, lest the reviewer get it wrong.
    asked = {k: v for k, v in whole["properties"].items() if k not in ("stage", "task_id")}
    schema = whole | {"properties": asked}
    if (stages := stages_of(role))[1:]:
        schema = {"type": "object", "properties": dict.fromkeys(stages, schema)}
        schema["required"] = stages if strict else ()
    return _bare(schema, whole["$defs"], strict)


def _bare(schema: dict[str, Any], known: dict[str, Any], strict: bool) -> dict[str, Any]:
    """Return the schema's shape alone, with no reference in it."""
    schema = known[schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema
    bare: dict[str, Any] = {"type": schema.get("type", "string")}
    if "enum" in schema:
        bare["enum"] = schema["enum"]
    if "items" in schema:
        bare["items"] = _bare(schema["items"], known, strict)
    if "properties" in schema:
        fields = {name: _bare(each, known, strict) for name, each in schema["properties"].items()}
        bare |= {"properties": fields, "required": [*(fields if strict else schema["required"])]}
        for name in fields.keys() - schema["required"] if strict else ():
            fields[name] = {"anyOf": [fields[name], {"type": "null"}]}
        if strict:
            bare["additionalProperties"] = False
    return bare
