import time

import psutil
import pytest
from mcp_types import ToolListChangedNotification

from fracta_platform.proxy import backend, pool
from fracta_platform.proxy.registry import Registry
from tests.platform.proxy.conftest import gateway_over
from tests.support.http_backend import HttpBackend, text_result
from tests.support.scripted_server import events, scripted, survivors
from tests.support.waiting import eventually

HELLO = {"hello": {"text": "hi"}}


@pytest.fixture
def local(tmp_path):
    return lambda name, tools=HELLO, **options: {"local": scripted(tmp_path / name, tools, **options)}


def status(gateway, name):
    return next(
        each for each in gateway.http.get("/api/v1/backends", headers=gateway.headers()).json() if each["name"] == name
    )


def test_a_backend_that_exits_is_named_with_its_code_and_the_call_is_not_repeated(start, local, tmp_path):
    gateway = start({"crashy": local("crashy", {"write": [{"exit": 7}, {"text": "back"}]})})
    gateway.await_backends()
    error = gateway.error("crashy.write")
    assert "'crashy' exited with code 7" in error
    assert "may have run" in error
    assert len(events(tmp_path / "crashy", "call")) == 1
    gateway.await_backends()
    assert gateway.text("crashy.write") == "back"
    assert "exited with code 7" in status(gateway, "crashy")["last_error"]


def test_a_read_only_call_is_repeated_once(start, local, tmp_path, monkeypatch):
    monkeypatch.setattr(backend, "CONNECT_WAIT", 60)
    tools = {"read": [{"exit": 7}, {"text": "second time"}, {"exit": 8}]}
    gateway = start({"crashy": local("crashy", tools, read_only=["read"])})
    assert gateway.text("crashy.read") == "second time"
    assert "exited with code 8" in gateway.error("crashy.read")
    assert len(events(tmp_path / "crashy", "call")) == 4


def test_a_backend_that_cannot_start_is_tried_ever_more_slowly(start, local, tmp_path):
    started = time.monotonic()
    gateway = start({"broken": local("broken", start="exit")})
    eventually(lambda: len(events(tmp_path / "broken", "start")) >= 4)
    assert time.monotonic() - started >= backend.MIN_BACKOFF * (1 + 2 + 4)
    assert "cannot open the database" in gateway.error("broken.hello")
    assert status(gateway, "broken")["state"] == "down"
    assert "exited with code 3" in status(gateway, "broken")["last_error"]


def test_a_missing_program_and_an_unreadable_secret_each_stop_only_their_own_backend(start, local):
    secret = local("secret")
    secret["local"]["env"] = {"KEY": {"file": "absent.key"}}
    gateway = start({"typo": {"local": {"command": "no-such-program"}}, "secret": secret, "good": local("good")})
    assert "no-such-program" in gateway.error("typo.hello")
    assert "absent.key" in gateway.error("secret.hello")
    gateway.await_backends("good")
    assert gateway.text("good.hello") == "hi"


def test_a_backend_that_never_answers_its_handshake_holds_up_no_other(start, local, monkeypatch):
    monkeypatch.setattr(pool, "START_SECONDS", 3600)
    gateway = start({"a": local("a", start="hang") | {"timeout": "10m"}, "b": local("b")})
    gateway.await_backends("b")
    assert gateway.text("b.hello") == "hi"
    assert status(gateway, "a")["state"] == "connecting"
    assert [gateway.http.get(path).status_code for path in ("/healthz", "/readyz")] == [200, 503]
    monkeypatch.setattr(pool, "START_SECONDS", 0)
    assert gateway.http.get("/readyz").status_code == 200


def test_such_a_backend_shows_as_timed_out_and_its_process_is_reaped(start, local, tmp_path):
    gateway = start({"a": local("a", start="hang") | {"timeout": "500ms"}})
    assert "timed out" in eventually(lambda: status(gateway, "a")["last_error"])
    first = eventually(lambda: events(tmp_path / "a", "start"))[0]["pid"]
    eventually(lambda: first not in survivors(tmp_path / "a"))


def test_a_call_that_times_out_is_cancelled_and_the_next_gets_its_own_answer(start, local, tmp_path):
    gateway = start({"slow": local("slow", {"query": [{"hang": True}, {"text": "second"}]}) | {"timeout": "2s"}})
    gateway.await_backends()
    assert gateway.error("slow.query") == "slow.query timed out: no answer within 2s."
    eventually(lambda: events(tmp_path / "slow", "cancelled"))
    assert "timed out" in status(gateway, "slow")["last_error"]
    assert gateway.text("slow.query") == "second"


def test_a_backend_that_freezes_shows_as_slow_and_is_replaced(start, local, tmp_path):
    gateway = start({"frozen": local("frozen") | {"timeout": "2s"}})
    gateway.await_backends()
    process = psutil.Process(events(tmp_path / "frozen", "start")[-1]["pid"])
    process.suspend()
    assert "timed out" in gateway.error("frozen.hello")
    assert gateway.backends.states()["frozen"] != "ready"
    eventually(lambda: not process.is_running())
    gateway.await_backends()
    assert gateway.text("frozen.hello") == "hi"


def test_after_an_http_backend_restarts_the_call_is_made_once_on_a_new_session(start, local, tmp_path):
    web = HttpBackend({"write": {"answer": text_result("written")}})
    with web.running():
        gateway = start({"web": web.entry, "other": local("other")})
        gateway.await_backends()
        gateway.text("web.write")
        old_session = web.headers["mcp-session-id"]
    with web.running():
        assert gateway.text("web.write") == "written"
    assert web.calls == ["write", "write"]
    assert web.headers["mcp-session-id"] != old_session
    assert len(events(tmp_path / "other", "start")) == 1


def test_the_tools_of_a_backend_that_was_long_down_come_back_unaided(start, monkeypatch, caplog):
    monkeypatch.setattr(backend, "MIN_BACKOFF", 0.001)
    monkeypatch.setattr(backend, "MAX_BACKOFF", 0.002)
    attempts = []
    connect = backend.connect
    monkeypatch.setattr(backend, "connect", lambda *given: attempts.append(1) or connect(*given))
    web = HttpBackend({"hello": {"answer": text_result("hi")}})
    gateway = start({"web": web.entry})
    eventually(lambda: len(attempts) > 20)
    assert "web is unavailable" in gateway.error("web.hello")
    assert caplog.text.count("MCP server 'web'") == 1
    with web.running():
        eventually(lambda: "web.hello" in gateway.tools())
        assert gateway.text("web.hello") == "hi"


def test_tools_that_a_backend_adds_and_drops_are_seen(start):
    async def grow(context, arguments):
        web.tools = {"grow": web.tools["grow"], "new": {"answer": text_result("new")}}
        await context.session.send_notification(ToolListChangedNotification(), related_request_id=context.request_id)
        return text_result("grown")

    with HttpBackend({"grow": {"answer": grow}, "old": {"answer": text_result("old")}}).running() as web:
        gateway = start({"web": web.entry})
        gateway.await_backends()
        gateway.text("web.grow")
        eventually(lambda: "web.new" in gateway.tools(), backend.CHECK_INTERVAL / 2)
        assert "web.old" not in gateway.tools()


def test_removing_one_backend_ends_its_process_and_leaves_the_other(start, local, tmp_path):
    gateway = start({"a": local("a"), "b": local("b")})
    gateway.await_backends()
    Registry(gateway.project, gateway.store).remove("a")
    eventually(lambda: not survivors(tmp_path / "a"))
    assert "Unknown tool" in gateway.error("a.hello")
    assert gateway.text("b.hello") == "hi"
    assert len(events(tmp_path / "b", "start")) == 1


def test_a_gateway_that_stops_leaves_no_process_even_of_a_stubborn_backend(local, tmp_path):
    with gateway_over(tmp_path, {"a": local("a", stubborn=True), "b": local("b", start="hang")}) as gateway:
        gateway.await_backends("a")
        assert len(survivors(tmp_path / "a")) == 2
    eventually(lambda: not survivors(tmp_path / "a") + survivors(tmp_path / "b"), 5)


def test_a_backends_secret_is_in_no_error_status_or_log(start, local, monkeypatch, caplog):
    monkeypatch.setenv("DB_PASSWORD", "synthetic-password")
    server = local("db", start="exit", report_env=["PASSWORD"])
    server["local"]["env"] = {"PASSWORD": {"env": "DB_PASSWORD"}}
    gateway = start({"db": server})
    eventually(lambda: status(gateway, "db")["last_error"])
    for text in (gateway.error("db.hello"), status(gateway, "db")["last_error"], caplog.text):
        assert "cannot open the database ***" in text
        assert "synthetic-password" not in text
