"""A release's strategies, bindings and configuration still work.

programs/VERSION.zip is a sample of that release's strategies/ and examples/, made by `git archive` and never edited.
"""

from pathlib import Path
from zipfile import ZipFile

import pytest
import yaml

from fracta_platform.config.settings import Config
from fracta_strategies import run
from fracta_strategies.definition.yaml_file import parse_yaml
from fracta_strategies.testing.runner import run_cases
from tests.support.graphs import skip_without_falkordb
from tests.support.scripted_server import scripted, write_mcp_config

COLUMNS = ["line", "src_ip", "outcome", "user", "attempts"]
ROWS = [[1, "203.0.113.7", "Failed", "root", 120], [2, "192.0.2.10", "Accepted", "ada", 1]]
LOGINS = [dict(zip(COLUMNS, row, strict=True)) for row in ROWS]
DATABASES = {
    "postgres": ("postgres", {"query": {"json": LOGINS}}),
    "sqlite": ("sqlite", {"read_query": {"text": repr(LOGINS)}}),
    "motherduck": ("duckdb", {"execute_query": {"json": {"columns": COLUMNS, "rows": ROWS, "truncated": False}}}),
}


@pytest.fixture(scope="module", params=sorted(Path(__file__).with_name("programs").iterdir()), ids=lambda zip: zip.stem)
def release(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    with ZipFile(request.param) as archive:
        archive.extractall(folder)
    return folder


def fetched(strategy, binding, folder, server, tools):
    config = write_mcp_config(folder / "mcp.json", **{server: scripted(folder / "server", tools)})
    done = run(strategy, binding=binding, mcp_config=config).to_dict()
    assert done["status"] == "complete", done["error"]
    assert not done["receipt"]["partial"]
    return done["result"]


@pytest.mark.parametrize("name", ["login_brute_force", "cloudtrail_triage", "indicator_enrich", "process_tree"])
def test_its_strategies_pass_their_cases(release, name):
    if name == "indicator_enrich":
        skip_without_falkordb()
    [folder] = release.glob(f"strategies/*/*/{name}")
    results = run_cases(folder)
    assert len(results) >= 2
    assert [failure for result in results for failure in result.failures] == []


@pytest.mark.parametrize("example", DATABASES)
@pytest.mark.parametrize("shipped", [False, True], ids=["its strategy", "today's strategy"])
def test_its_database_bindings_fetch(release, example, shipped, tmp_path):
    strategy = "login-brute-force" if shipped else release / "strategies/security/detection/login_brute_force"
    found = fetched(strategy, release / "examples/bindings" / example / "binding.yaml", tmp_path, *DATABASES[example])
    assert [(source["src_ip"], source["failures"]) for source in found["sources"]] == [("203.0.113.7", 120)]
    assert found["successes"] == 1


def test_its_search_binding_pages(release, tmp_path):
    def page(*numbers):
        record = {"eventTime": "2025-03-03T09:00:00Z", "eventSource": "cloudtrail.amazonaws.com"}
        record |= {"eventName": "StopLogging", "userIdentity": {"arn": "arn:aws:iam::111122223333:user/ada"}}
        hits = [{"_id": str(n), "_source": record | {"eventID": str(n)}, "sort": [0, str(n)]} for n in numbers]
        return {"json": {"timed_out": False, "_shards": {"failed": 0}, "hits": {"total": {"value": 3}, "hits": hits}}}

    binding = release / "examples/bindings/opensearch/binding.yaml"
    tools = {"search_documents": [page(1, 2), page(3), page()]}
    found = fetched("cloudtrail-triage", binding, tmp_path, "search", tools)
    assert [call["event_name"] for call in found["tampering"]] == ["StopLogging"] * 3


def test_its_configuration_loads_with_no_warning(release):
    deploy = release / "examples/deploy"
    in_kubernetes = yaml.safe_load((deploy / "kubernetes/config.yaml").read_text())["data"]["fracta.yaml"]
    for text in ((deploy / "fracta.yaml").read_text(), in_kubernetes):
        config, warnings = parse_yaml(text.encode(), "fracta.yaml").to_model(Config)
        assert (config.runtime.state.driver, config.strategy.executor, warnings) == ("postgres", "celery", [])
