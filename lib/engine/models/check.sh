#!/usr/bin/env bash
# Checks each model with SPIN, and that SPIN finds each fault that can be planted in it.
#
#   check.sh                every model and every fault
#   check.sh MODEL [FAULT]  one of them, as in: check.sh order.pml PLANT_NO_SECOND_LOOK
set -euo pipefail

models=$(cd "$(dirname "$0")" && pwd)

if (($# == 0)); then
    cd "$models"
    for model in *.pml; do
        echo "$model"
        grep -Ho 'PLANT_[A-Z_]*' "$model" | sort -u | tr : ' '
    done | xargs -L 1 -P "$(nproc)" "$models/check.sh"
    exit
fi

model=$1 fault=${2:-} errors=$(($# - 1))
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
cp "$models/$model" .

spin ${fault:+"-D$fault"} -a "$model"
# Blocked processes are normal here (-E), as each model has a judge for the final state.
"${CC:-cc}" -w -DSAFETY -o pan pan.c
./pan -E -w20 -m100000 >report
if ! grep -q "errors: $errors\$" report || grep -Eq 'too small|out of memory' report; then
    cat report
    echo "$*: expected $errors errors" >&2
    exit 1
fi
echo "$*: $errors errors in $(awk '/states, stored/ {print $1}' report) states, as expected"
