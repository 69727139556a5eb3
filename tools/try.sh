#!/usr/bin/env bash
# Installs what is missing, builds weir and loads a file into SQLite.
#
#   tools/try.sh                           the sample in examples/, into build/try.db
#   tools/try.sh FILE                      your file, into build/try.db
#   tools/try.sh FILE TARGET [OPTION...]   the same as `weir load`
set -euo pipefail
# shellcheck source=tools/setup.sh
source "$(dirname "$0")/setup.sh"

if [[ ${1-} == -h || ${1-} == --help ]]; then
    sed -n '2,/^set /s/^# \?//p' "$0"
    exit
fi

install_packages build modules
build "$root/build" >&2

arguments=("${@:-$root/examples/orders.csv}")
if (($# < 2)) || [[ $2 == --* ]]; then
    rm -f "$root/build/try.db"
    arguments=("${arguments[0]}" "$root/build/try.db" "${arguments[@]:1}")
fi
echo "$root/build/bin/weir load ${arguments[*]}" >&2
exec "$root/build/bin/weir" load "${arguments[@]}"
