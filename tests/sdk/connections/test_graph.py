import os
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path
from urllib.parse import unquote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fracta_strategies.connections.graph import embedded
from fracta_strategies.connections.graph.embedded import embedded_server
from fracta_strategies.connections.graph.opener import open_graph
from fracta_strategies.errors import FractaError, UsageError
from tests.support.graphs import skip_without_falkordb
from tests.support.waiting import eventually

skip_without_falkordb()

ENDLESS = "UNWIND range(1, 100000) AS a UNWIND range(1, 100000) AS b WITH a, b WHERE a + b < 0"
HOLDER = """
import sys, time
from fracta_strategies.connections.graph.opener import open_graph
with open_graph(sys.argv[1]) as graph:
    print(graph.client.connection.info()["process_id"], graph.client.connection.config_get("unixsocket")["unixsocket"])
    sys.stdout.flush()
    time.sleep(200)
"""


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with embedded_server(tmp_path_factory.mktemp("graph")) as url:
        yield url


@pytest.fixture
def graph(url, request):
    with open_graph(url, request.node.name) as graph:
        yield graph


def server_pid(graph):
    return graph.client.connection.info()["process_id"]


def is_running(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


def echo(graph, value):
    return graph.query("RETURN $value", {"value": value}).result_set[0][0]


@contextmanager
def configured(graph, setting, value):
    before = graph.client.config_get(setting)
    graph.client.config_set(setting, value)
    try:
        yield
    finally:
        graph.client.config_set(setting, before)


@pytest.mark.parametrize("value", ["two\nlines", 'C:\\x\\"', {"@timestamp": 1}, '" RETURN 1 //', "\\n\\u0041", 1e22])
def test_a_parameter_comes_back_as_it_went_in(graph, value):
    assert echo(graph, value) == value


TEXT = st.text(st.characters(codec="utf-8", exclude_characters="\0"))
KEYS = TEXT.filter(lambda key: key and "`" not in key)
SCALARS = st.none() | st.booleans() | st.integers(-(2**63), 2**63 - 1) | TEXT


@given(st.recursive(SCALARS, lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner), max_leaves=8))
def test_any_json_value_comes_back_as_it_went_in(graph, value):
    assert echo(graph, value) == value


def test_values_from_duckdb_become_json_types(graph):
    when, amount = echo(graph, (datetime(2024, 1, 2, 3, 4, 5, tzinfo=UTC), Decimal("1.5")))
    assert (datetime.fromisoformat(when), amount) == (datetime(2024, 1, 2, 3, 4, 5, tzinfo=UTC), 1.5)


@pytest.mark.parametrize(("value", "cause"), [("a\0b", "NUL"), ([2**63], "64 bits"), ({"a`b": 1}, "back-tick")])
def test_a_parameter_that_would_change_is_refused_by_name(graph, value, cause):
    with pytest.raises(FractaError, match=f"'value'.*{cause}"):
        echo(graph, value)


def test_a_graph_never_written_to_reads_as_empty(graph):
    assert graph.ro_query("MATCH (n) RETURN n").result_set == []


def test_a_read_only_query_cannot_write(graph):
    with pytest.raises(FractaError, match="read-only"):
        graph.ro_query("CREATE (:Host)")


def test_bad_cypher_can_be_caught_as_with_the_plain_client(graph):
    import redis

    with pytest.raises(redis.ResponseError, match="refused the query"):
        graph.query("MATCH (")


@pytest.mark.parametrize("ending", ["RETURN count(a)", "CREATE (:Late)"])
def test_an_endless_query_times_out(url, ending):
    with open_graph(url, "endless", timeout=0.2) as graph, pytest.raises(FractaError, match="Query timed out"):
        graph.query(f"{ENDLESS} {ending}", timeout=10**9)


def test_a_result_that_the_server_may_have_cut_is_an_error(url, graph):
    with configured(graph, "RESULTSET_SIZE", 5), open_graph(url) as capped:
        assert len(capped.query("UNWIND range(1, 4) AS n RETURN n").result_set) == 4
        with pytest.raises(FractaError, match="cuts results at 5 rows"):
            capped.query("UNWIND range(1, 9) AS n RETURN n")


def test_labels_stay_right_after_someone_replaces_the_graph(url, graph):
    graph.query("CREATE (n:Old {a: 1}) RETURN n")
    with open_graph(url, graph.name) as other:
        other.delete()
        other.query("CREATE (:New {b: 2})")
    [[node]] = graph.query("MATCH (n) RETURN n").result_set
    assert (node.labels, node.properties) == (["New"], {"b": 2})


def test_threads_share_a_graph(graph):
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda n: echo(graph, n), range(40))) == list(range(40))


def test_constraints_are_refused_because_they_break_a_restart(graph):
    with pytest.raises(Exception, match=r"(?i)no permissions.*constraint"):
        graph.create_node_unique_constraint("Host", "name")


def test_finished_queries_are_not_streamed_because_that_can_hang_a_start(graph):
    """The race is microseconds wide, so this checks that the task which causes it is off."""
    assert graph.client.config_get("CMD_INFO") == 0


def test_acknowledged_writes_survive_kill_9(tmp_path):
    written = []
    for round_ in range(3):
        with open_graph(tmp_path) as graph:
            if not round_:
                graph.create_node_range_index("Write", "n")
            create = "CREATE (w:Write {n: $n, at: timestamp(), id: randomUUID()}) RETURN w.n, w.at, w.id"
            written += [graph.query(create, {"n": round_ * 10 + n}).result_set[0] for n in range(10)]
            os.kill(server_pid(graph), signal.SIGKILL)
    with open_graph(tmp_path) as graph:
        assert graph.query("MATCH (w:Write) WHERE w.n >= 0 RETURN w.n, w.at, w.id ORDER BY w.n").result_set == written


def test_the_server_is_gone_when_the_graph_is_closed(tmp_path):
    with open_graph(tmp_path / "with space %41?#") as graph:
        pid = server_pid(graph)
    assert not is_running(pid)
    with pytest.raises(FractaError, match="Cannot reach the graph"):
        graph.query("RETURN 1")


def test_a_killed_parent_leaves_no_server_and_no_socket_even_in_a_deep_directory(tmp_path):
    deep = tmp_path / ("d" * 120)
    with subprocess.Popen([sys.executable, "-c", HOLDER, deep], stdout=subprocess.PIPE, text=True) as parent:
        pid, address = parent.stdout.readline().split()
        parent.kill()
    assert eventually(lambda: not is_running(int(pid)) and not Path(address).parent.exists())
    with open_graph(deep) as graph:
        assert echo(graph, 1) == 1


def test_only_its_user_can_connect(url):
    assert Path(unquote(url.removeprefix("unix://"))).stat().st_mode & 0o077 == 0


def test_a_directory_serves_one_process_at_a_time(tmp_path, monkeypatch):
    monkeypatch.setattr(embedded, "LOCK_SECONDS", 0.05)
    with embedded_server(tmp_path), pytest.raises(FractaError, match="in use by another"), embedded_server(tmp_path):
        pass


def test_a_file_is_no_place_for_a_graph(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(UsageError, match="Cannot keep a graph in"), open_graph(tmp_path / "file"):
        pass


def test_damaged_data_is_reported_in_the_servers_words(tmp_path):
    with open_graph(tmp_path) as graph:
        graph.query("CREATE (:Host)")
    next(tmp_path.glob("appendonlydir/*.incr.aof")).write_text("damaged\n")
    with pytest.raises(FractaError, match=r"did not start.*append only file"), open_graph(tmp_path):
        pass


def test_an_unreachable_server_is_named_without_its_password():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{reserved.getsockname()[1]}"
        with pytest.raises(FractaError) as caught, open_graph(f"redis://me:hunter2@{address}"):
            pass
    assert f"Cannot reach the graph at redis://{address}" in str(caught.value)
    assert "hunter2" not in str(caught.value)


def test_a_wrong_password_is_not_repeated(url):
    with pytest.raises(FractaError, match="refused the user or password") as caught:
        open_graph(url.replace("unix://", "unix://nobody:hunter2@")).__enter__()
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize("bad", ["http://me:hunter2@127.0.0.1", "redis://me:hunter2/x@127.0.0.1", "redis://[hunter2"])
def test_a_malformed_url_is_not_repeated(bad):
    with pytest.raises(UsageError, match="must be redis://") as caught, open_graph(bad):
        pass
    assert "hunter2" not in str(caught.value)


def test_a_missing_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "falkordb", None)
    with pytest.raises(FractaError, match=r"\[graph\]"), open_graph(tmp_path):
        pass
