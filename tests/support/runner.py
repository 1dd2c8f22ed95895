"""Strategies written for one test, and a runner and a gateway for them in the test's own process."""

import json
import textwrap
import threading
from contextlib import contextmanager

import yaml

from fracta_platform.runner.service import listening
from tests.support.gateway import running_gateway
from tests.support.small_strategies import write_files

GATED = """
folder, n = Path(ctx.params["folder"]), ctx.params["n"]
(folder / f"began-{n}").touch()
while not (folder / f"end-{n}").exists():
    time.sleep(0.01)
"""
"""A step that makes `began-N` in a folder, and waits for `end-N` there."""


def code_of(body, top=""):
    """A strategy.py with one step, `work`, that has this body."""
    step = textwrap.indent(textwrap.dedent(body).strip(), " " * 8)
    heading = f"import os, time\nfrom pathlib import Path\nfrom fracta_strategies import Strategy, step\n{top}\n\n"
    return f'{heading}class Made(Strategy):\n    @step("Work")\n    def work(self, ctx):\n{step}\n'


def write_strategy(root, name, body="return 1", *, top="", binding=None, files=None, **contract):
    """Writes root/strategies/NAME, and gives that directory."""
    documents = {"contract.yaml": {"name": name, **contract}, **({"binding.yaml": binding} if binding else {})}
    texts = {file: yaml.safe_dump(json.loads(json.dumps(value)), sort_keys=False) for file, value in documents.items()}
    return write_files(root / "strategies" / name, {"strategy.py": code_of(body, top), **texts, **(files or {})})


@contextmanager
def running_runner(project):
    with listening(project) as runner:
        thread = threading.Thread(target=runner.serve_forever, args=[0.05], daemon=True)
        thread.start()
        try:
            yield runner
        finally:
            runner.shutdown()


@contextmanager
def running_strategies(project):
    """Gives the `RunningGateway`."""
    with running_runner(project), running_gateway(project) as gateway:
        yield gateway
