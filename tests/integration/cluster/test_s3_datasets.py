"""Two gateways and a Celery worker share datasets through SeaweedFS, in a network that has only loopback."""

import json
import subprocess
from contextlib import ExitStack, contextmanager, suppress

import httpx2
import pytest

from fracta_platform.auth.tokens import create_token
from fracta_platform.config.roles import Role
from fracta_platform.store.database import open_store
from fracta_strategies import FractaError
from tests.integration.agents.isolation import loopback_only
from tests.integration.cluster.services import running_redis, running_services, tools_at
from tests.support.projects import write_project
from tests.support.shop_server import calls, shop
from tests.support.waiting import eventually

KEY, SECRET = "synthetic-key", "synthetic-secret"
FILER, S3 = "http://127.0.0.1:8888", "http://127.0.0.1:8333"  # The ports are free in a new namespace.


def bucket_files():
    listing = httpx2.get(f"{FILER}/buckets/team/fracta/", headers={"Accept": "application/json"}, trust_env=False)
    return [entry["FullPath"].rpartition("/")[2] for entry in listing.json()["Entries"] or ()]


@contextmanager
def running_seaweedfs(weed, folder):
    folder.mkdir()
    identity = {"name": "fracta", "credentials": [{"accessKey": KEY, "secretKey": SECRET}], "actions": ["Admin"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    options = "-ip=127.0.0.1 -dir=. -master.telemetry=false -master.volumeSizeLimitMB=16 -volume.max=30"
    command = [weed, "server", *options.split(), "-volume.minFreeSpace=0", "-s3", "-s3.config=s3.json"]

    def has_bucket():
        with suppress(httpx2.HTTPError):
            made = httpx2.put(f"{FILER}/buckets/team/ready", content=b"1", trust_env=False)
            return made.is_success and httpx2.get(f"{S3}/status", trust_env=False).is_success

    with subprocess.Popen(command, cwd=folder, env={}, stderr=subprocess.DEVNULL) as server:
        try:
            eventually(has_bucket)
            yield
        finally:
            server.kill()


def test_a_dataset_loaded_at_one_gateway_is_queried_at_another(tools, tmp_path, monkeypatch):
    if not (weed := tools / "seaweedfs/bin/weed").exists():
        pytest.skip("SeaweedFS is not installed: run .ci/tools/seaweedfs.sh")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("S3_SECRET", SECRET)
    with loopback_only(), ExitStack() as stack:
        stack.enter_context(running_seaweedfs(weed, tmp_path / "weed"))
        broker = stack.enter_context(running_redis(tools, tmp_path))
        strategy = {"executor": "celery", "broker_url": broker, "pool_size": 1, "library": False}
        s3 = {"endpoint": S3, "access_key": KEY, "secret_key": "${S3_SECRET}"}
        shared = {
            "strategy": strategy,
            "datasets": {"url": "s3://team/fracta", "s3": s3},
            "runtime": {"state": {"sqlite": {"path": tmp_path / "state.db"}}},
            "connections": {"falkordb": {"enabled": False}},
            "mcp_servers": {"servers": {"shop": {"local": shop(tmp_path / "shop", 2500)}}},
        }
        sites = [write_project(tmp_path / name, **shared) for name in "ab"]
        with open_store(sites[0]) as store:
            token = create_token(store, "dana", Role.AGENT)
        wanted = [(part, site) for part in ("gateway", "runner") for site in sites]
        stack.enter_context(running_services(*wanted, ("worker", write_project(tmp_path / "c", strategy=strategy))))
        first, second = (tools_at(site, token) for site in sites)

        loaded = first("data_load", table={"tool": "shop.list_orders"})
        assert loaded["status"] == "complete", loaded
        handle, fetches = loaded["dataset"], calls(tmp_path / "shop")
        assert bucket_files() == [f"{handle}.parquet"]
        asked = {"sql": "SELECT count(*) AS n FROM t", "tables": {"t": handle}}
        assert second("data_query", **asked)["result"] == [{"n": 2500}]
        assert calls(tmp_path / "shop") == fetches

        url, headers = f"{sites[1].gateway_url}/api/v1/datasets/{handle}", {"Authorization": f"Bearer {token}"}
        assert httpx2.delete(url, headers=headers, trust_env=False).is_success
        assert f"{handle}.parquet" not in bucket_files()
        with pytest.raises(FractaError, match="You have no dataset"):
            first("data_query", **asked)
