#!/bin/bash
# Installs SeaweedFS (seaweedfs/bin/weed), the S3 server on which datasets are tested.
set -euo pipefail

package=seaweedfs=4.18
target="$FRACTA_TEST_TOOLS/seaweedfs"

[ "$(cat "$target/installed" 2>/dev/null)" = "$package" ] && exit 0
rm -rf "$target"
micromamba create --yes --quiet --prefix "$target" --channel conda-forge "$package"
echo "$package" > "$target/installed"
