#!/usr/bin/env bash
# A real OAuth authorization server, for the tests of `fracta registry login`.
set -euo pipefail
home="$FRACTA_TEST_TOOLS/oidc"
package=oidc-provider@9.16.1
[ "$(cat "$home/installed" 2>/dev/null)" = "$package" ] && exit 0
mkdir -p "$home"
npm install --prefix "$home" --no-audit --no-fund --no-package-lock --ignore-scripts --loglevel=error "$package"
echo "$package" > "$home/installed"
