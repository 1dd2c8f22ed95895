"""What an agent reads: the whole `strategy_run` reply, beside the rows that it would otherwise have to read itself."""

import gzip
import json
import os
from pathlib import Path

from fracta_strategies.connections.mcp.gateway import GatewayCaller
from tests.benchmarks.harness import Figure
from tests.support.projects import running_platform
from tests.support.waiting import PATIENCE


def zeek(name, suffix="log"):
    return {table: f"zeek/{name}_{table}.{suffix}" for table in ("conn", "dns")}


RUNS = {
    "Stratus CloudTrail": ("cloudtrail-triage", {"cloudtrail": "cloudtrail/stratus_attack.jsonl.gz"}),
    "LSASS Sysmon": ("process-tree", {"processes": "sysmon/lsass02_process_create.jsonl"}),
    "RITA proxy Zeek": ("beacon-hunt", {"conn": "zeek_beacon_gpl/proxy_conn.log"}),
    "APT29 Zeek": ("beacon-triage", zeek("apt29_day2", "jsonl")),
    "LSASS Zeek": ("dns-conn-correlate", zeek("lsass02")),
    "ZAT Zeek": ("dns-conn-correlate", zeek("zat")),
    "Elastic sshd CSV": ("login-brute-force", {"logins": "auth/sshd_logins.csv"}),
    "Beats sshd ECS": ("login-brute-force", {"logins": "ecs/ssh_auth.json"}),
}


def text_bytes(path):
    return len(gzip.decompress(path.read_bytes())) if path.suffix == ".gz" else path.stat().st_size


def measure(work):
    if not os.environ.get("FRACTA_TEST_DATA"):
        raise SystemExit("The context figures need the public logs. Set FRACTA_TEST_DATA, or name other areas.")
    data = Path(os.environ["FRACTA_TEST_DATA"]).resolve()
    (work.folder / "logs").symlink_to(data)
    with running_platform(work.folder, strategy={"data_dirs": ["logs"]}) as platform:
        caller = GatewayCaller(platform.mcp_url, platform.token("agent"))
        for label, (name, tables) in RUNS.items():
            [block] = caller.call("strategy_run", {"name": name, "tables": tables}, PATIENCE).content
            answer = json.loads(block["text"])
            assert (answer["status"], answer.get("result_truncated")) == ("complete", None), answer
            rows = sum(table["rows"] for table in answer["receipt"]["tables"].values())
            theirs = sum(text_bytes(data / file) for file in tables.values())
            yield Figure(f"`{name}` on {label}", len(block["text"].encode()), f"its {rows:,} rows", theirs, "bytes")
