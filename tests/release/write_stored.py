"""Adds stored/VERSION/: the state folder and a backup of a small synthetic project, as this version writes them.

Run `python -m tests.release.write_stored` once for each release, and have test_stored.py read whatever is new in it.
"""

import shutil
import sys
import tempfile
from contextlib import ExitStack
from importlib.metadata import version
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from fracta_platform.server.api_client import ApiClient
from tests.release.oauth_server import running_oauth_server
from tests.support.projects import running_platform
from tests.support.runner import code_of, write_strategy
from tests.support.small_strategies import write_files
from tests.support.swarm import Api, make_repository, swarm_project

STORED = Path(__file__).with_name("stored")
ROOT = Path("/tmp/stored-project")  # The store holds workspaces' paths.
KEPT = (".fracta/state.db*", ".fracta/graph/appendonlydir/*", ".fracta/datasets/*", "strategies/**/*")
QUERY = "SELECT sum(bytes) AS bytes FROM flows"


def main():
    target = STORED / version("fracta-strategies")
    if target.exists():
        sys.exit(f"{target} exists, and what a release stored is never rewritten.")
    with ExitStack() as stack:
        draft = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        ROOT.mkdir()
        stack.callback(shutil.rmtree, ROOT)
        notes = use_the_platform(stack.enter_context(running_oauth_server()), draft / "backup.zip")
        with ZipFile(draft / "state.zip", "w", ZIP_DEFLATED) as archive:
            for path in (path for pattern in KEPT for path in ROOT.glob(pattern)):
                if path.is_file() and path.suffix != ".pyc":
                    archive.write(path, path.relative_to(ROOT))
            for name, text in notes.items():
                archive.writestr(name, text)
        for path in draft.iterdir():
            refuse_local_paths(path)
        shutil.copytree(draft, target)


def use_the_platform(oauth_url, backup):
    """Leaves something of every kind in the state, and backs it up. Gives what a test cannot know, by file name."""
    project = swarm_project(
        ROOT,
        strategy={"library": False, "data_dirs": ["logs"]},
        mcp_servers={"servers": {"siem": {"remote": {"url": oauth_url, "auth": {"type": "oauth"}}}}},
    )
    write_strategy(ROOT, "trusted", "return 42")
    write_files(ROOT / "logs", {"flows.csv": "host,bytes\nweb-1,40\ndb-1,2\n"})
    make_repository(ROOT)
    with running_platform(ROOT) as platform:
        dana = Api(project, platform.token()).person("dana", "author")
        dana.run("scout", "echo found")
        platform.fracta("send", "dana", "Zürich is quiet")
        platform.fracta("registry", "add", "logs", "--deny", "wipe", "--", "false")
        use_strategies(platform, dana)
        use_the_graph(platform)
        use_datasets(platform, dana)
        log_in(ApiClient(project.gateway_url, platform.token()))
        platform.fracta("backup", backup)
    return {"synthetic-token": dana.token, "oauth-url": oauth_url}


def use_strategies(platform, dana):
    platform.call("strategy_run", {"name": "trusted"}, token=dana.token)
    platform.fracta("strategy", "promote", "trusted", "--reason", "synthetic")
    contract = {"name": "drafted", "description": "Synthetic.", "tags": ["hunt"]}
    drafted = {"name": "drafted", "code": code_of("return 7"), "contract": contract}
    platform.call("strategy_create", drafted, token=dana.token)
    platform.fracta("strategy", "deprecate", "drafted", "--reason", "synthetic")
    write = f"echo 'name: merged' > contract.yaml; cat > strategy.py <<'END'\n{code_of('return 8')}END"
    dana.run("writer", f"mkdir -p strategies/merged; cd strategies/merged; {write}\ngit add .; git commit -m Add")
    dana.ok("POST", "/agents/writer/merge", {})


def use_the_graph(platform):
    for cypher in (
        "CREATE (:Host {name: 'web-1', ports: [22, 443]})-[:TALKS_TO {bytes: 1.5}]->(:Host {name: 'db-1'})",
        "CREATE (:Note {text: 'deleted'})",
        "MATCH (note:Note) DELETE note",
    ):
        platform.call("graph_update", {"cypher": cypher})


def use_datasets(platform, dana):
    handle = platform.call("data_load", {"table": "logs/flows.csv"}, token=dana.token)["dataset"]
    asked = platform.call("data_query", {"sql": QUERY, "tables": {"flows": handle}}, token=dana.token)
    platform.call("strategy_save", {"session_id": asked["session_id"], "name": "saved"}, token=dana.token)
    too_long_to_return = "SELECT repeat(host, 100) AS text FROM flows, range(100)"
    platform.call("data_query", {"sql": too_long_to_return, "tables": {"flows": handle}}, token=dana.token)


def log_in(gateway):
    started = gateway.post("/backends/siem/login", {"port": 8765})
    callback = f"{started['redirect_uri']}?code=synthetic&state={started['state']}"
    gateway.post("/backends/siem/login/callback", {"url": callback})


def refuse_local_paths(path):
    local = (sys.prefix, sys.base_prefix, Path(__file__).parents[2], Path.home())
    with ZipFile(path) as archive:
        for name in archive.namelist():
            if found := [folder for folder in local if f"{folder}/".encode() in archive.read(name)]:
                sys.exit(f"{name} in {path.name} holds a path of this machine: {found[0]}")


if __name__ == "__main__":
    main()
