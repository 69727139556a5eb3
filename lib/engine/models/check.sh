#!/usr/bin/env bash
# Checks each model with SPIN, and then that SPIN finds each fault that can be planted in it.
set -euo pipefail

models=$(cd "$(dirname "$0")" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# expect ERRORS MODEL [SPIN_OPTION...]
expect() {
    local errors=$1 model=$2
    shift 2
    spin "$@" -a "$model"
    # Blocked processes are normal here (-E), as each model has a judge for the final state.
    "${CC:-cc}" -w -DSAFETY -o pan pan.c
    ./pan -E -w20 -m100000 >report
    if ! grep -q "errors: $errors\$" report || grep -Eq 'too small|out of memory' report; then
        cat report
        echo "$model $*: expected $errors errors" >&2
        exit 1
    fi
    echo "$model $*: $errors errors in $(awk '/states, stored/ {print $1}' report) states, as expected"
}

cp "$models"/*.pml .
for model in *.pml; do
    expect 0 "$model"
    grep -o 'PLANT_[A-Z_]*' "$model" | sort -u | while read -r fault; do
        expect 1 "$model" "-D$fault"
    done
done
