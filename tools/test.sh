#!/usr/bin/env bash
# Installs what is missing, builds weir and runs every check.
#
#   tools/test.sh [STAGE...]          these stages, or else the default ones
#   tools/test.sh --long [STAGE...]   the same in full, or else the long ones: it takes hours
#
# Default stages: release examples acceptance docs install layers format tidy scripts address coverage thread fuzz planted arm
# Long stages:    schedules faults fuzz planted arm clang thread
set -euo pipefail
# shellcheck source=tools/setup.sh
source "$(dirname "$0")/setup.sh"

work=$root/build-test
shared=${WEIR_SHARED:-$root/../shared}
seed=${WEIR_SEED:-1}
passed=0
failed=0
failures=()

# check NAME COMMAND...: runs one check, which stops at its first failing command, and shows its
# output only if it fails. Sets `ok`.
check() {
    local name=$1 started=$SECONDS status
    shift
    set +e
    (
        set -e
        "$@"
    ) >"$log" 2>&1 </dev/null
    status=$?
    set -e
    if ((status == 0)); then
        ok=true
        passed=$((passed + 1))
        printf 'ok    %s (%d s)\n' "$name" $((SECONDS - started))
    else
        ok=false
        failed=$((failed + 1))
        failures+=("$name")
        printf 'FAIL  %s\n' "$name"
        tail -n 200 "$log" | sed 's/^/      /'
    fi
}

# Makes an empty folder the working directory; for use within a check.
enter_scratch() {
    cd "$(mktemp -d "$scratch/XXXXXX")"
}

# shellcheck source=tools/checks/arm.sh
source "$root/tools/checks/arm.sh"
# shellcheck source=tools/checks/builds.sh
source "$root/tools/checks/builds.sh"
# shellcheck source=tools/checks/coverage.sh
source "$root/tools/checks/coverage.sh"
# shellcheck source=tools/checks/lint.sh
source "$root/tools/checks/lint.sh"
# shellcheck source=tools/checks/programs.sh
source "$root/tools/checks/programs.sh"
# shellcheck source=tools/checks/proof.sh
source "$root/tools/checks/proof.sh"
# shellcheck source=test/install/checks.sh
source "$root/test/install/checks.sh"

long=false
kind=Default
if [[ ${1-} == --long ]]; then
    long=true
    kind=Long
    shift
fi
stages=("$@")
(($# > 0)) || read -ra stages < <(sed -n "s/^# $kind stages://p" "$0")
for stage in "${stages[@]}"; do
    if ! declare -F "stage_$stage" >/dev/null; then
        sed -n '2,/^set /s/^# \?//p' "$0" >&2
        exit 2
    fi
done

install_packages build modules test "${stages[@]}"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
log=$scratch/log
prefix=$scratch/prefix
cd "$root"

for stage in "${stages[@]}"; do
    "stage_$stage"
done

((failed == 0)) || printf 'Failed: %s\n' "${failures[@]}"
echo "$passed passed, $failed failed"
((failed == 0))
