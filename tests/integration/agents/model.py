"""A scripted model on loopback, in the three wire formats that the agent CLIs speak.

Each request that offers tools takes the next step of `model.steps`: ("say", text), ("call", tool, arguments) for one of
the gateway's tools, ("write", path, text), ("shell", command) or ("refuse", message).
"""

import itertools
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

INPUT_TOKENS, OUTPUT_TOKENS = 1000, 10

_numbers = itertools.count()


class Messages:
    """Anthropic's Messages API, as Claude Code calls it."""

    def call(self, tool, arguments):
        return self._use(f"mcp__fracta__{tool}", arguments)

    def write(self, path, text):
        return self._use("Write", {"file_path": path, "content": text})

    def shell(self, command):
        return self._use("Bash", {"command": command})

    def say(self, text):
        return self._turn({"type": "text", "text": ""}, {"type": "text_delta", "text": text}, "end_turn")

    def _use(self, name, arguments):
        block = {"type": "tool_use", "id": f"toolu_{next(_numbers)}", "name": name, "input": {}}
        return self._turn(block, {"type": "input_json_delta", "partial_json": json.dumps(arguments)}, "tool_use")

    def _turn(self, block, delta, stop_reason):
        message = {"id": f"msg_{next(_numbers)}", "type": "message", "role": "assistant", "model": "claude-sonnet-4-5"}
        usage = {"input_tokens": INPUT_TOKENS, "output_tokens": 0}
        return [
            {"type": "message_start", "message": {**message, "content": [], "usage": usage}},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": {"output_tokens": OUTPUT_TOKENS}},
            {"type": "message_stop"},
        ]


class Responses:
    """OpenAI's Responses API, as Codex calls it."""

    def call(self, tool, arguments):
        return self._use(tool, arguments, namespace="mcp__fracta")

    def write(self, path, text):
        return self.shell(f"printf %s '{text}' > '{path}'")

    def shell(self, command):
        return self._use("exec_command", {"cmd": command, "login": False})

    def say(self, text):
        return self._turn({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]})

    def _use(self, name, arguments, **more):
        call = {"call_id": f"call_{next(_numbers)}", "name": name, "arguments": json.dumps(arguments)}
        return self._turn({"type": "function_call", **call, **more})

    def _turn(self, item):
        response = {"id": f"resp_{next(_numbers)}"}
        usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS, "total_tokens": INPUT_TOKENS}
        return [
            {"type": "response.created", "response": response},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {**response, "usage": usage}},
        ]


class Completions:
    """OpenAI's Chat Completions API, as OpenCode calls it."""

    def call(self, tool, arguments):
        return self._use(f"fracta_{tool}", arguments)

    def write(self, path, text):
        return self._use("write", {"filePath": path, "content": text})

    def shell(self, command):
        return self._use("bash", {"command": command, "description": "A step"})

    def say(self, text):
        return self._turn({"content": text}, "stop")

    def _use(self, name, arguments):
        function = {"name": name, "arguments": json.dumps(arguments)}
        call = {"index": 0, "id": f"call_{next(_numbers)}", "type": "function", "function": function}
        return self._turn({"tool_calls": [call]}, "tool_calls")

    def _turn(self, delta, finish_reason):
        usage = {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS}
        return [
            {"choices": [{"index": 0, "delta": {"role": "assistant", **delta}}]},
            {"choices": [{"index": 0, "delta": {}, "finish_reason": finish_reason}], "usage": usage},
        ]


_FORMATS = {"/v1/messages": Messages(), "/v1/responses": Responses(), "/v1/chat/completions": Completions()}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        wire = _FORMATS.get(self.path.partition("?")[0])
        if wire is None:
            return self.send_error(404)
        verb, *arguments = self.server.step_for(request)
        if verb == "refuse":
            error = {"type": "error", "error": {"type": "invalid_request_error", "message": arguments[0]}}
            return self._send(400, "application/json", json.dumps(error))
        events = getattr(wire, verb)(*arguments)
        lines = [(f"event: {it['type']}\n" if "type" in it else "") + f"data: {json.dumps(it)}\n\n" for it in events]
        return self._send(200, "text/event-stream", "".join(lines))

    def _send(self, status, kind, text):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


class Model(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.play()

    def play(self, *steps):
        """The last step is taken for ever."""
        self.steps, self.requests = list(steps), []

    def step_for(self, request):
        if not request.get("tools"):
            return "say", "A title"
        self.requests.append(request)
        return self.steps.pop(0) if len(self.steps) > 1 else self.steps[0]

    @property
    def last_read(self):
        """All that the model was given in its last request, as text."""
        return json.dumps(self.requests[-1])


@contextmanager
def running_model():
    with Model() as model:
        threading.Thread(target=model.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield model
        finally:
            model.shutdown()
