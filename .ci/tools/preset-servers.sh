#!/usr/bin/env bash
# ClickHouse's and CloudWatch's MCP servers, and moto to stand in for AWS. Each server pins its own mcp.
set -euo pipefail
target="$FRACTA_TEST_TOOLS/preset-servers"
[ "$(cat "$target/installed" 2>/dev/null)" = "$(cksum < "$0")" ] && exit 0
rm -rf "$target"
mkdir -p "$target"

from_pypi() {
    local name=$1
    shift
    uv venv --quiet --no-project "$target/$name"
    # Not compiled: the tests import a small part of these packages, once.
    uv pip install --quiet --python "$target/$name" "$@"
}

from_pypi clickhouse "mcp-clickhouse[chdb]==0.7.0"
from_pypi cloudwatch awslabs.cloudwatch-mcp-server==0.3.2 moto==5.2.7 flask flask-cors
cksum < "$0" > "$target/installed"
