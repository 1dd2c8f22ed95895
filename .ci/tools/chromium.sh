#!/bin/bash
# Links chromium/chromium to Debian's Chromium, which is installed, with fonts, if the machine lacks it.
set -euo pipefail

packages="chromium fonts-liberation"
program=/usr/bin/chromium
target="$FRACTA_TEST_TOOLS/chromium"

if [ ! -x "$program" ]; then
    export DEBIAN_FRONTEND=noninteractive
    flock /tmp/apt.lock sh -c "apt-get update -qq && apt-get install -qq --no-install-recommends $packages"
fi
mkdir -p "$target"
ln -sfn "$program" "$target/chromium"
