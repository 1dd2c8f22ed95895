"""The public surface, as one fact on each line. `python -m tests.release.surfaces` pins what has been added."""

import dataclasses
import inspect
import json
import tempfile
from pathlib import Path

import typer

import fracta_strategies
from fracta_platform.apps.control_plane import build_app as control_plane
from fracta_platform.cli.app import app
from fracta_platform.config.settings import Config
from fracta_platform.server.routing import Services
from fracta_strategies.cli.app import build_app
from fracta_strategies.definition.discovery import LIBRARY, discover
from fracta_strategies.definition.log_types import LogType
from fracta_strategies.testing.cases import Case
from tests.support.gateway import running_gateway
from tests.support.projects import served, write_project

PINNED = Path(__file__).with_name("surface")
_WORDING = ("description", "title", "summary", "operationId", "tags", "info", "$defs", "components")


def current():
    files = {"contract": fracta_strategies.Contract, "binding": fracta_strategies.Binding, "case": Case}
    files["log-type"] = LogType
    with tempfile.TemporaryDirectory() as folder:
        tools, routes = _served(Path(folder))
    facts = {
        "python": _python(),
        "commands": [*_command(build_app(), "fracta-strategies"), *_command(app, "fracta")],
        "yaml": [line for name, model in (files | {"config": Config}).items() for line in _schema(model, name)],
        "library": _library(),
        "tools": [line for name, tool in tools.items() for line in (name, *_facts(tool["inputSchema"], name))],
        "routes": [line for path, methods in routes["paths"].items() for line in _facts(methods, path, routes)],
    }
    return {name: set(lines) for name, lines in facts.items()}


def pinned(name):
    path = PINNED / f"{name}.txt"
    return set(path.read_text().splitlines()) if path.exists() else set()


def _python():
    for name in fracta_strategies.__all__:
        thing = getattr(fracta_strategies, name)
        yield name
        if dataclasses.is_dataclass(thing):
            yield from (f"{name}.{each.name}" for each in dataclasses.fields(thing) if each.name[0] != "_")
        members = {} if not inspect.isclass(thing) or hasattr(thing, "model_fields") else vars(thing)
        own = {f"{name}.{key}": value for key, value in members.items() if key[0] != "_" or key == "__init__"}
        for label, member in {name: thing, **own}.items():
            yield label
            if inspect.isfunction(member):
                yield from _parameters(label, member)


def _parameters(label, function):
    for position, each in enumerate(inspect.signature(function).parameters.values()):
        place = "keyword" if each.kind is each.KEYWORD_ONLY else position
        yield f"{label}({place}: {each.name}{'' if each.default is each.empty else f'={each.default!r}'})"


def _command(command, label):
    command = typer.main.get_command(command) if isinstance(command, typer.Typer) else command
    yield label
    for each in command.params:
        yield from (f"{label} {spelling}{' (required)' * each.required}" for spelling in each.opts)
    for name, inner in getattr(command, "commands", {}).items():
        yield from _command(inner, f"{label} {name}")


def _library():
    for each in discover(LIBRARY):
        yield from (f"{each.name} -p {name}: {param.type}" for name, param in each.contract.params.items())
        for name, table in each.contract.requires.tables.items():
            yield from (f"{each.name} --map {name}.{column}" for column in table.columns)


def _served(root):
    project = write_project(root, connections={"falkordb": {"url": f"unix://{root}/absent"}})
    with (
        running_gateway(project) as gateway,
        served(control_plane(Services(project, gateway.store)), project.config.control_plane_api) as url,
    ):
        return gateway.tools(), gateway.http.get(f"{url}/openapi.json", headers=gateway.headers()).json()


def _schema(model, name):
    return _facts(model.model_json_schema(), name)


def _facts(value, path, root=None, key=None):
    root = root or value
    if isinstance(value, dict) and "$ref" in value:
        target = root
        for step in value["$ref"].split("/")[1:]:
            target = target[step]
        yield from _facts(target, path, root)
    elif isinstance(value, dict):
        names = key == "properties"
        for inner, member in value.items():
            if names or inner not in (*_WORDING, "422"):
                step = f".{inner}" if names else "" if inner in ("properties", "anyOf") else f" {inner}"
                yield from _facts(member, path + step, root, None if names else inner)
    elif isinstance(value, list):
        for item in value:
            named = isinstance(item, dict) and key == "parameters"
            yield from _facts(item, f"{path} {item['name']}" if named else path, root)
    if not isinstance(value, dict | list):
        yield f"{path} = {json.dumps(value)}"
    elif not value:
        yield path


if __name__ == "__main__":
    for name, facts in current().items():
        (PINNED / f"{name}.txt").write_text("".join(f"{line}\n" for line in sorted(facts | pinned(name))))
