# shellcheck shell=bash disable=SC2154
# Stages of tools/test.sh that go looking for faults. docs/promises.md says what each shows.

build_fuzzers() {
    configure "$work/fuzz" "${with_clang[@]}" "${built_quickly[@]}" -DWEIR_TESTS=ON \
        -DWEIR_SANITIZE=fuzzer-no-link,address,undefined
    cmake --build "$work/fuzz" --parallel "$cores" --target fuzzers
}

# fuzz NAME: an input that fails is saved in build-test/fuzz.
fuzz() {
    local seconds=${WEIR_FUZZ_SECONDS-} corpus=$work/fuzz/corpus/$1 extent inputs

    if $long || [[ -n $seconds ]]; then
        # What it learns is kept for the next time.
        mkdir -p "$corpus"
        extent=(-max_total_time="${seconds:-600}" "$corpus")
    else
        # No clock, no corpus and no random addresses, so every run tries the same inputs.
        extent=(-runs=15000)
    fi
    inputs=$(printf '%s,' "test/fuzz/seeds/$1"/*)
    at_fixed_addresses "$work/fuzz/bin/fuzz-$1" -seed="$seed" -seed_inputs="${inputs%,}" \
        -timeout=60 -artifact_prefix="$work/fuzz/$1-" "${extent[@]}"
}

stage_fuzz() {
    local harness
    check "fuzz: build" build_fuzzers
    $ok || return 0
    for harness in test/fuzz/*.c; do
        harness=$(basename "$harness" .c)
        check "fuzz: $harness" fuzz "$harness"
    done
}

stage_schedules() {
    need_release
    $ok || return 0
    check "schedules: 100,000 random pipelines" "$work/release/bin/stress-engine" pipelines 100000 "$seed"
    check "schedules: ten minutes of chains" "$work/release/bin/stress-engine" soak 600 "$seed"
}

# try_seeds PROGRAM SUITE COUNT
try_seeds() {
    check "seeds: $3 for $2" env WEIR_TEST_SEEDS="$3" WEIR_TEST_NIGHTS="$3" \
        "$work/release/bin/$1" --jobs "$cores" --filter "$2/*"
}

# With a count of seeds, the tests that need several GiB of disk run too.
stage_seeds() {
    need_release
    $ok || return 0
    try_seeds test-flow flow_random 2000
    try_seeds test-steps groups 10
    try_seeds test-sql pages 60
    try_seeds test-sql against_insert 100
    try_seeds test-sql nights 30
    try_seeds test-sql increments_under_load 10
}

stage_faults() {
    local program
    check "faults: build" build_for_address
    $ok || return 0
    for program in bin/test-faults test/faults/bin/test-faults-modules; do
        check "faults: every request of ${program##*/}" at_fixed_addresses env WEIR_FAULTS=all \
            LLVM_PROFILE_FILE=/dev/null "$work/address/$program" --jobs "$cores"
    done
}

stage_planted() {
    local sample=(--sample 5 --seed "$seed")
    ! $long || sample=()
    check "planted faults are caught" python3 test/planted/plant.py "${sample[@]}" "$work/planted"
}
