import threading
from contextlib import contextmanager, suppress

from fracta_platform.knowledge.watchdog import watch
from fracta_strategies.connections.graph.embedded import embedded_server
from fracta_strategies.connections.graph.opener import open_graph
from fracta_strategies.errors import FractaError
from tests.support.waiting import eventually

ONE_LONG_EXPRESSION = "WITH range(1, 200000) AS r RETURN reduce(s = 0, a IN r | s + reduce(t = 0, b IN r | t + 1))"


@contextmanager
def stuck_on(cypher, folder):
    """The query starts once the server is being watched."""

    def ask():
        eventually(lambda: "graph.info" in str(graph.client.connection.info("commandstats")).lower())
        with suppress(FractaError):
            graph.ro_query(cypher, timeout=100)

    with embedded_server(folder) as url, open_graph(url) as graph:
        graph.query("CREATE (:Kept)")
        asking = threading.Thread(target=ask)
        asking.start()
        yield url
    asking.join()


def test_a_query_that_the_server_cannot_stop_ends_the_server_and_nothing_is_lost(tmp_path, graph_url):
    with stuck_on(ONE_LONG_EXPRESSION, tmp_path) as url:
        assert "could not be stopped" in watch(url, max_seconds=0.5)

    with open_graph(tmp_path) as graph:
        assert graph.query("MATCH (n:Kept) SET n.again = true RETURN count(n)").result_set == [[1]]


def test_a_query_that_takes_too_much_memory_is_noticed(tmp_path, graph_url):
    hog = "WITH range(1, 2000000) AS r RETURN reduce(s = 0, a IN r | s + reduce(t = 0, b IN r | t + 1))"
    with stuck_on(hog, tmp_path) as url:
        assert "took more than 10 MB" in watch(url, max_growth_bytes=10 * 2**20)
