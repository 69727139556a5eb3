# shellcheck shell=bash disable=SC2154,SC2034
# Stages of tools/test.sh that build the tree one way and run the Criterion tests.

# Older sanitizers crash at random where the kernel randomises addresses widely.
at_fixed_addresses() {
    if setarch -R true 2>/dev/null; then setarch -R "$@"; else "$@"; fi
}

build_for_tests() {
    local name=$1
    shift
    build "$work/$name" -DWEIR_TESTS=ON -DWEIR_WERROR=ON "$@"
}

# run_tests BUILD [CTEST_OPTION...]: runs its test programs, and adds their tests to the totals.
run_tests() {
    local name=$1 passing failing
    shift
    # Tests spend half their time waiting for servers and other processes.
    check "$name: tests" at_fixed_addresses ctest --test-dir "$work/$name" --parallel $((2 * cores)) \
        --output-on-failure --no-tests=error "$@"
    read -r passing failing < <(awk '/Synthesis: Tested:/ { passing += $(NF - 6); failing += $(NF - 3) }
        END { print passing + 0, failing + 0 }' "$work/$name/Testing/Temporary/LastTest.log")
    echo "      $passing tests passed, $failing failed"
    passed=$((passed + passing))
    # The check above has counted the first failure.
    failed=$((failed + (failing > 0 ? failing - 1 : 0)))
}

build_and_install() {
    build_for_tests release -DCMAKE_BUILD_TYPE=Release -DWEIR_BENCHMARKS=ON
    cmake --install "$work/release" --prefix "$prefix"
}

# Builds and installs the release once, however many stages need it. Sets `ok`.
need_release() {
    if [[ -z ${release_ok-} ]]; then
        check "release: build and install" build_and_install
        release_ok=$ok
    fi
    ok=$release_ok
}

stage_release() {
    need_release
    if $ok; then run_tests release; fi
}

# catches BUILD BUG REPORT: a planted bug fails its test program, for the right reason.
catches() {
    local output
    if output=$(at_fixed_addresses timeout -k 5 120 "$work/$1/bin/planted-bugs" --jobs 1 \
        --filter "planted/$2" 2>&1); then
        echo "The run passed: $output"
        return 1
    fi
    echo "$output"
    [[ $output == *"$3"* ]]
}

with_clang=(-DCMAKE_C_COMPILER=clang -DCMAKE_CXX_COMPILER=clang++)
built_quickly=(-DWEIR_EXAMPLES=OFF -DCMAKE_BUILD_TYPE=None -DCMAKE_C_FLAGS='-O1 -g1'
    -DCMAKE_CXX_FLAGS='-O1 -g1')

stage_quick() {
    check "quick: build" build_for_tests quick "${built_quickly[@]}"
    quick_ok=$ok
    if $ok; then run_tests quick; fi
}

# One build serves three ends: it is Clang's, it has two sanitizers, and it counts coverage.
build_for_address() {
    build_for_tests address "${with_clang[@]}" "${built_quickly[@]}" \
        -DWEIR_SANITIZE=address,undefined -DWEIR_COVERAGE=ON
}

# Builds it and runs its tests once, however many stages need that. Sets `ok` if it was built.
need_address() {
    if [[ -z ${address_ok-} ]]; then
        export LLVM_PROFILE_FILE=$scratch/counts/%m.profraw
        check "address: build" build_for_address
        address_ok=$ok
        if $ok; then run_tests address; fi
    fi
    ok=$address_ok
}

stage_address() {
    need_address
    $ok || return 0
    check "address: catches a planted overflow" catches address overflow heap-buffer-overflow
    check "address: catches a planted leak" catches address leak 'detected memory leaks'
    check "address: catches planted undefined behaviour" catches address undefined \
        'signed integer overflow'
}

stage_thread() {
    check "thread: build" build_for_tests thread "${built_quickly[@]}" -DWEIR_SANITIZE=thread
    $ok || return 0
    # Those parts try the meaning of SQL, on threads that the other database tests use too.
    local left_out=(--exclude-regex '^sql-(values|copies|increments|reruns)$')
    ! $long || left_out=()
    run_tests thread "${left_out[@]}"
    check "thread: catches a planted race" catches thread race 'data race'
}

stage_clang() {
    check "clang: build" build_for_tests clang "${with_clang[@]}"
    if $ok; then run_tests clang; fi
}
