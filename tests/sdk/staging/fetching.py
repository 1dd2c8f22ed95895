"""Runs whose tables come from a Python function that stands where a tool would."""

import json
from dataclasses import replace

import yaml

from fracta_strategies.connections.mcp.tools import ToolReply
from fracta_strategies.execution.api import RunRequest, run_request
from fracta_strategies.execution.pipeline import execute

ALL_ROWS = """
from fracta_strategies import Strategy, step

class AllRows(Strategy):
    @step("Read")
    def read(self, ctx):
        return ctx.rows("FROM events")
"""


def text_reply(*texts, **more):
    return ToolReply([{"type": "text", "text": text} for text in texts], **more)


class Tool:
    """Answers with `answer(arguments)`: a reply, text, an error to raise, or anything else as JSON."""

    def __init__(self, answer):
        self.calls = []
        self._answer = answer

    def call(self, name, arguments, timeout):
        self.calls.append(arguments)
        answer = self._answer(arguments)
        if isinstance(answer, Exception):
            raise answer
        if isinstance(answer, ToolReply):
            return answer
        return text_reply(answer if isinstance(answer, str) else json.dumps(answer))


def saying(*answers):
    """A tool that gives these answers in turn, and the last for ever."""
    left = list(answers)
    return Tool(lambda _: left.pop(0) if len(left) > 1 else left[0])


def write_strategy(folder, columns=None, params=None, code=ALL_ROWS, tables=("events",), **binding):
    """Each table has `columns`, a type or a whole declaration by name, and is fetched with logs.search."""
    columns = {"n": "BIGINT"} if columns is None else columns
    table = {"columns": {name: {"type": of} if isinstance(of, str) else of for name, of in columns.items()}}
    contract = {"name": "fetching", "params": params or {}, "requires": {"tables": dict.fromkeys(tables, table)}}
    source = {"mcp_server": "logs", "mcp_tool": "search", **binding}
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "contract.yaml").write_text(yaml.safe_dump(contract, sort_keys=False))
    (folder / "binding.yaml").write_text(yaml.safe_dump({"source_bindings": dict.fromkeys(tables, source)}))
    (folder / "strategy.py").write_text(code)
    return folder


def run_with(tool, strategy, params=None, **environment):
    request = RunRequest(strategy, params or {})
    return run_request(request, lambda job, usual: execute(job, replace(usual, tools=tool, **environment)))


def rows_of(result):
    assert result.status == "complete", result.error
    return result.result


def numbers_of(result):
    return [row["n"] for row in rows_of(result)]


def receipt_of(result):
    assert result.status == "complete", result.error
    return result.receipt["tables"]["events"]
