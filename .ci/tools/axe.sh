#!/usr/bin/env bash
# Deque's accessibility checker, which the browser tests run on every page of the console.
set -euo pipefail
home="$FRACTA_TEST_TOOLS/axe"
package="axe-core@4.14.1"
[ "$(cat "$home/installed" 2>/dev/null)" = "$package" ] && exit 0
mkdir -p "$home"
npm install --prefix "$home" --no-audit --no-fund --no-package-lock --ignore-scripts --loglevel=error "$package"
echo "$package" > "$home/installed"
