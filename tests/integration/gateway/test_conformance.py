"""The official conformance suite, against a gateway whose backends have the tools that the suite calls."""

import re
import subprocess
from contextlib import ExitStack
from pathlib import Path

import anyio
import pytest

from fracta_platform.apps.gateway import GatewayApp, monitoring
from fracta_platform.store.database import open_store
from tests.support.gateway import RunningGateway
from tests.support.http_backend import HttpBackend, text_result
from tests.support.projects import served, write_project
from tests.support.waiting import PATIENCE

IMAGE = {"type": "image", "data": "iVBORw0KGgo=", "mimeType": "image/png"}
RESOURCE = {"type": "resource", "resource": {"uri": "test://resource", "mimeType": "text/plain", "text": "synthetic"}}
SCHEMA_2020_12 = {
    "$schema": "https://json-schema.org/draft/2020-12/schema",
    "type": "object",
    "$defs": {"address": {"$anchor": "addressDef", "type": "object"}},
    "properties": {"address": {"$ref": "#/$defs/address"}, "phone": {"type": "string"}, "email": {"type": "string"}},
    "allOf": [{"anyOf": [{"required": ["phone"]}, {"required": ["email"]}]}],
    "if": {"required": ["address"]},
    "then": {"required": ["phone"]},
    "else": {"required": ["email"]},
    "additionalProperties": False,
}


async def with_progress(context, arguments):
    for done in (0, 50, 100):
        await context.session.report_progress(done, 100)
        await anyio.sleep(0.05)
    return text_result("done")


# With portable names, the tool simple_text of the server `test` is the suite's test_simple_text.
BACKENDS = {
    "test": {
        "simple_text": {"answer": text_result("synthetic")},
        "image_content": {"answer": {"content": [IMAGE]}},
        "audio_content": {"answer": {"content": [{"type": "audio", "data": "UklGRg==", "mimeType": "audio/wav"}]}},
        "embedded_resource": {"answer": {"content": [RESOURCE]}},
        "multiple_content_types": {"answer": {"content": [*text_result("all")["content"], IMAGE, RESOURCE]}},
        "error_handling": {"answer": {**text_result("it failed"), "isError": True}},
        "tool_with_progress": {"answer": with_progress},
        "logging_tool": {"answer": text_result("quiet")},
        "custom_headers": {
            "inputSchema": {"type": "object", "properties": {"region": {"type": "string", "x-mcp-header": "Region"}}},
            "answer": text_result("ok"),
        },
    },
    "json": {"schema_2020_12_tool": {"inputSchema": SCHEMA_2020_12, "answer": text_result("ok")}},
}


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    """The suite sends no token, so one is added to each request on its way in."""
    with ExitStack() as stack:
        servers = {name: stack.enter_context(HttpBackend(tools).running()).entry for name, tools in BACKENDS.items()}
        config = {"gateway": {"tool_names": "portable"}, "mcp_servers": {"servers": servers}}
        project = write_project(tmp_path_factory.mktemp("conformance"), **config)
        store = stack.enter_context(open_store(project))
        gateway = RunningGateway(project, store, GatewayApp(project, store, [monitoring]))
        bearer = (b"authorization", f"Bearer {gateway.token('agent')}".encode())

        async def with_token(scope, receive, send):
            await gateway.app({**scope, "headers": [*scope.get("headers", []), bearer]}, receive, send)

        stack.enter_context(served(with_token, project.config.gateway))
        gateway.await_backends()
        yield f"{gateway.url}/mcp"


@pytest.mark.parametrize("version", ["2025-11-25", "2026-07-28"])
def test_every_scenario_passes_but_those_for_what_is_not_offered(node, url, version, tmp_path):
    not_offered = Path(__file__).with_name("not_offered.yaml")
    options = ["--url", url, "--suite", "all", "--spec-version", version, "--expected-failures", not_offered]
    command = [node.program, node.script("conformance"), "server", *options]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=2 * PATIENCE)
    assert done.returncode == 0, done.stdout + done.stderr
    assert re.search(r"tools-call-with-progress: [1-9]\d* passed, 0 failed", done.stdout)
