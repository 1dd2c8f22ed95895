"""Runs the examples of a page of the manual, in order, in one folder.

A fence with `title="path"` is written to that file. `sh` and untitled `python` are run. Each line of a `text` fence
that follows must be in what they printed, where `...` stands for anything and spacing is free. `yaml contract`,
`binding`, `case`, `log-type` and `config` are checked against their models. `sh manual` is for what cannot run
here, and `sh fails` must fail.
"""

import os
import re
import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path
from textwrap import dedent
from typing import NamedTuple

from fracta_strategies.definition.yaml_file import parse_yaml

FENCE = re.compile(r"^( *)(`{3,})(\w*)([^\n]*)\n(.*?)^\1\2$", re.MULTILINE | re.DOTALL)
MODELS = {
    "contract": "fracta_strategies.definition.contract:Contract",
    "binding": "fracta_strategies.definition.binding:Binding",
    "case": "fracta_strategies.testing.cases:Case",
    "log-type": "fracta_strategies.definition.log_types:LogType",
    "config": "fracta_platform.config.settings:Config",
}
SECONDS_AN_EXAMPLE = 120


class Fence(NamedTuple):
    place: str
    language: str
    words: list[str]
    title: str | None
    body: str


def fences(page):
    text = page.read_text(encoding="utf-8")
    for found in FENCE.finditer(text):
        title = re.search(r'title="([^"]+)"', found[4])
        place = f"{page.name}:{text.count(chr(10), 0, found.start()) + 1}"
        yield Fence(place, found[3], found[4].split(), title and title[1], dedent(found[5]))


def run_examples(page, folder, env):
    env = {name: value for name, value in os.environ.items() if not name.startswith("FRACTA_")} | env
    env["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), env["PATH"]])
    printed = None
    for fence in fences(page):
        if fence.language == "yaml":
            check_yaml(fence)
        if fence.title:
            (folder / fence.title).parent.mkdir(parents=True, exist_ok=True)
            (folder / fence.title).write_text(fence.body, encoding="utf-8")
        elif fence.language == "text" and printed is not None:
            check_printed(fence, printed)
        runs = fence.language in ("sh", "python") and not fence.title and "manual" not in fence.words
        printed = run(fence, folder, env) if runs else None


def check_yaml(fence):
    document = parse_yaml(fence.body.encode(), fence.place)
    if kind := next((word for word in fence.words if word in MODELS), None):
        module, name = MODELS[kind].split(":")
        _, warnings = document.to_model(getattr(import_module(module), name))
        assert not warnings, warnings


def run(fence, folder, env):
    command = ["bash", "-euo", "pipefail", "-c"] if fence.language == "sh" else [sys.executable, "-c"]
    with tempfile.TemporaryFile("w+", encoding="utf-8") as output:  # a server that stays would hold a pipe open
        streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
        code = subprocess.run(
            [*command, fence.body], cwd=folder, env=env, timeout=SECONDS_AN_EXAMPLE, **streams
        ).returncode
        output.seek(0)
        printed = output.read()
    assert bool(code) == ("fails" in fence.words), f"{fence.place} exited with {code}:\n{printed}"
    return printed


def check_printed(fence, printed):
    flat = "\n".join("".join(line.split()) for line in printed.splitlines())
    for line in fence.body.splitlines():
        pattern = ".*".join(map(re.escape, "".join(line.split()).split("...")))
        assert re.search(pattern, flat), f"{fence.place}: {line!r} is not in:\n{printed}"
