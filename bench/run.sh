#!/usr/bin/env bash
# Installs the peers, builds weir, races them and writes the figures of docs/performance.md.
#
#   bench/run.sh [--rounds N] [--rows N] [CASE...]
#
# A case that is not named keeps its figures from the last run in this folder. DuckDB is taken from
# PATH; a peer that is missing is reported and left out.
set -euo pipefail
# shellcheck source=tools/setup.sh
source "$(dirname "$0")/../tools/setup.sh"

install_packages build modules test checks bench
build "$root/build-bench" -DCMAKE_BUILD_TYPE=Release -DWEIR_BENCHMARKS=ON >&2
exec "$root/test/sql/servers.sh" bench python3 "$root/bench/suite/main.py" "$root/build-bench" "$@"
