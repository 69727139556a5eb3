#!/usr/bin/env bash
# Installs what is missing, builds weir and checks it.
#
#   tools/test.sh                     builds quickly and runs the tests, in three or four minutes
#   tools/test.sh --all               runs every stage, as CI does, in under half an hour
#   tools/test.sh STAGE...            runs these stages
#   tools/test.sh --long [STAGE...]   runs these stages in full, or the long ones: it takes hours
#
# Quick stages: quick mysql
# All stages:   release examples acceptance docs install layers format tidy scripts address mysql coverage thread fuzz planted arm
# Long stages:  mysql seeds schedules faults fuzz planted arm clang thread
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
# shellcheck source=tools/checks/mysql.sh
source "$root/tools/checks/mysql.sh"
# shellcheck source=tools/checks/programs.sh
source "$root/tools/checks/programs.sh"
# shellcheck source=tools/checks/proof.sh
source "$root/tools/checks/proof.sh"
# shellcheck source=test/install/checks.sh
source "$root/test/install/checks.sh"

long=false
kind=Quick
case ${1-} in
--all) kind=All && shift ;;
--long) kind=Long long=true && shift ;;
esac
stages=("$@")
(($# > 0)) || read -ra stages < <(sed -n "s/^# $kind stages://p" "$0")
for stage in "${stages[@]}"; do
    if ! declare -F "stage_$stage" >/dev/null; then
        sed -n '2,/^set /s/^# \?//p' "$0" >&2
        exit 2
    fi
done

[[ ${stages[*]} == @(quick|quick mysql) ]] && groups=() || groups=(checks "${stages[@]}")
install_packages build modules test "${groups[@]}"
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
