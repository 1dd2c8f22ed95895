"""An MCP server on standard input and output that does as its script says. It needs only the standard library.

`scripted(folder, tools)` writes the script, and gives the server's entry for an `mcpServers` file. Each tool is a step,
or a list of steps that are taken one a call (across restarts too), the last for ever. The keys of a step:

    json, text, result     answer with this as JSON text; with this text; with this complete result
    fail, error            answer `isError` with this text; with this JSON-RPC error
    echo                   answer with the arguments
    rows, cap              answer {"rows": [{"n": 0}, ...], "total": rows} by `offset` and `limit`, `cap` at most
    stamped, below         answer with this text, `offset` in place of each $offset; from that offset on, with []
    fill                   answer with this many bytes of text
    hang, exit, then_exit  never answer; exit with this code instead of answering, or after it
    print                  first write this line, which is no message, to standard output

With `start="hang"` it never answers the handshake, and with `start="exit"` it complains and exits with 3. A `stubborn`
one ignores SIGTERM and the end of its input, as does the child that it starts. The tools named in `read_only` are
listed as such. `events(folder)` lists what happened.
"""

import json
import os
import signal
import sys
import time
from pathlib import Path

# Even a stubborn server that a failed test leaves behind goes in the end.
LINGER_SECONDS = 120


def scripted(folder, tools, **options):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "script.json").write_text(json.dumps({"tools": tools, **options}))
    return {"command": sys.executable, "args": ["-I", "-S", __file__, str(folder)]}


def write_mcp_config(path, **servers):
    path.write_text(json.dumps({"mcpServers": servers}))
    return path


def events(folder, kind=None):
    """Dicts with a `kind`: start (`pid`, `env`), child (`pid`), call (`tool`, `arguments`), cancelled, input ended."""
    log = folder / "events.jsonl"
    lines = log.read_text().split("\n")[:-1] if log.exists() else []
    return [event for event in map(json.loads, lines) if kind in (None, event["kind"])]


def survivors(folder):
    """The server's processes that still run. An id alone may have passed to another process."""
    return [event["pid"] for event in events(folder) if "pid" in event and _runs(event["pid"], folder)]


def _runs(pid, folder):
    try:
        return bytes(folder) in Path(f"/proc/{pid}/cmdline").read_bytes()
    except OSError:
        return False


def _note(folder, kind, **details):
    with (folder / "events.jsonl").open("a") as log:
        log.write(json.dumps({"kind": kind, **details}) + "\n")


def _text(text, **more):
    return {"result": {"content": [{"type": "text", "text": text}], **more}}


def _page(step, arguments):
    start = arguments.get("offset", 0)
    size = min(arguments.get("limit", step["rows"]), step.get("cap", step["rows"]))
    return {"rows": [{"n": n} for n in range(start, min(start + size, step["rows"]))], "total": step["rows"]}


def _stamped(step, offset):
    return step["stamped"].replace("$offset", str(offset)) if offset < step["below"] else "[]"


_ANSWERS = {
    "stamped": lambda step, arguments: _text(_stamped(step, arguments["offset"])),
    "json": lambda step, _: _text(json.dumps(step["json"])),
    "text": lambda step, _: _text(step["text"]),
    "fill": lambda step, _: _text("x" * step["fill"]),
    "fail": lambda step, _: _text(step["fail"], isError=True),
    "echo": lambda _, arguments: _text(json.dumps(arguments)),
    "rows": lambda step, arguments: _text(json.dumps(_page(step, arguments))),
    "result": lambda step, _: {"result": step["result"]},
    "error": lambda step, _: {"error": step["error"]},
}


def _send(request, body):
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **body}), flush=True)


def _call(folder, tools, taken, request):
    name, arguments = request["params"]["name"], request["params"].get("arguments") or {}
    _note(folder, "call", tool=name, arguments=arguments)
    steps = tools.get(name, {"error": {"code": -32602, "message": f"Unknown tool: {name}"}})
    step = steps[min(taken.count(name), len(steps) - 1)] if isinstance(steps, list) else steps
    taken.append(name)
    if "print" in step:
        print(step["print"], flush=True)
    for key in step.keys() & _ANSWERS.keys():
        _send(request, _ANSWERS[key](step, arguments))
    for key in step.keys() & {"exit", "then_exit"}:
        sys.exit(step[key])


def _serve(folder, tools, read_only):
    taken = [event["tool"] for event in events(folder, "call")]
    for request in map(json.loads, sys.stdin):
        method = request.get("method")
        if method == "initialize":
            about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "scripted", "version": "1"}}
            _send(request, {"result": {"protocolVersion": "2025-06-18", **about}})
        elif method == "tools/list":
            _send(
                request, {"result": _listing(list(tools), read_only, int(request.get("params", {}).get("cursor") or 0))}
            )
        elif method == "tools/call":
            _call(folder, tools, taken, request)
        elif method == "notifications/cancelled":
            _note(folder, "cancelled")
        elif method == "ping":
            _send(request, {"result": {}})
        elif method and "id" in request:
            _send(request, {"error": {"code": -32601, "message": "Method not found"}})


def _listing(names, read_only, start):
    """Two tools a page, so that a client which reads only one page is caught."""
    page = names[start : start + 2]
    tools = [{"name": name, "description": f"The {name} tool", "inputSchema": {"type": "object"}} for name in page]
    tools = [tool | ({"annotations": {"readOnlyHint": True}} if tool["name"] in read_only else {}) for tool in tools]
    return {"tools": tools} | ({"nextCursor": str(start + 2)} if names[start + 2 :] else {})


def main(folder):
    script = json.loads((folder / "script.json").read_text())
    if script.get("stubborn"):
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        if not (child := os.fork()):
            time.sleep(LINGER_SECONDS)
            os._exit(0)
        _note(folder, "child", pid=child)
    env = {name: os.environ.get(name) for name in script.get("report_env", [])}
    _note(folder, "start", pid=os.getpid(), env=env)
    if script.get("start") == "exit":
        print("cannot open the database", *filter(None, env.values()), file=sys.stderr)
        sys.exit(3)
    if script.get("start") == "hang":
        sys.stdin.read()
    else:
        _serve(folder, script["tools"], script.get("read_only", []))
    if script.get("stubborn"):
        _note(folder, "input ended")
        time.sleep(LINGER_SECONDS)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
