# shellcheck shell=bash disable=SC2154
# Stages of tools/test.sh that go looking for faults. docs/promises.md says what each shows.

build_fuzzers() {
    configure "$work/fuzz" -DCMAKE_C_COMPILER=clang -DCMAKE_CXX_COMPILER=clang++ -DWEIR_TESTS=ON \
        -DWEIR_SANITIZE=fuzzer-no-link,address,undefined -DWEIR_EXAMPLES=OFF \
        -DCMAKE_BUILD_TYPE=None -DCMAKE_C_FLAGS='-O1 -g1' -DCMAKE_CXX_FLAGS='-O1 -g1'
    cmake --build "$work/fuzz" --parallel "$cores" --target fuzzers
}

# What it learns is kept for the next run, and an input that fails is kept beside that.
fuzz() {
    local corpus=$work/fuzz/corpus/$1
    mkdir -p "$corpus"
    at_fixed_addresses "$work/fuzz/bin/fuzz-$1" -max_total_time="${WEIR_FUZZ_SECONDS:-3}" \
        -seed="${WEIR_SEED:-1}" -timeout=30 -artifact_prefix="$corpus-" "$corpus" \
        "$root/test/fuzz/seeds/$1"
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

stage_faults() {
    check "faults: build" build_for_tests faults -DWEIR_SANITIZE=address,undefined \
        -DWEIR_EXAMPLES=OFF -DCMAKE_BUILD_TYPE=None -DCMAKE_C_FLAGS='-O1 -g1'
    $ok || return 0
    check "faults: every request of every job" at_fixed_addresses env WEIR_FAULTS=all \
        "$work/faults/bin/test-faults" --jobs "$cores"
}

stage_planted() {
    check "planted faults are all caught" python3 test/planted/plant.py "$work/planted"
}
