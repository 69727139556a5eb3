# shellcheck shell=bash disable=SC2154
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
    check "$name: tests" at_fixed_addresses ctest --test-dir "$work/$name" --parallel "$cores" \
        --output-on-failure --no-tests=error "$@"
    read -r passing failing < <(awk '/Synthesis: Tested:/ { passing += $(NF - 6); failing += $(NF - 3) }
        END { print passing + 0, failing + 0 }' "$work/$name/Testing/Temporary/LastTest.log")
    echo "      $passing tests passed, $failing failed"
    passed=$((passed + passing))
    # The check above has counted the first failure.
    failed=$((failed + (failing > 0 ? failing - 1 : 0)))
}

# build_and_test NAME [CMAKE_OPTION...]
build_and_test() {
    check "$1: build" build_for_tests "$@"
    if $ok; then run_tests "$1"; fi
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

sanitize() {
    build_and_test "$1" -DWEIR_SANITIZE="$2" -DWEIR_EXAMPLES=OFF -DCMAKE_BUILD_TYPE=None \
        -DCMAKE_C_FLAGS='-O1 -g1' -DCMAKE_CXX_FLAGS='-O1 -g1'
}

stage_address() {
    sanitize address address,undefined
    check "address: catches a planted overflow" catches address overflow heap-buffer-overflow
    check "address: catches a planted leak" catches address leak 'detected memory leaks'
    check "address: catches planted undefined behaviour" catches address undefined \
        'signed integer overflow'
}

stage_thread() {
    sanitize thread thread
    check "thread: catches a planted race" catches thread race 'data race'
}

stage_clang() {
    build_and_test clang -DCMAKE_C_COMPILER=clang -DCMAKE_CXX_COMPILER=clang++
}

stage_coverage() {
    local folder run lines least
    [[ ! -d $work/coverage ]] || find "$work/coverage" -name '*.gcda' -delete
    build_and_test coverage -DWEIR_COVERAGE=ON -DCMAKE_BUILD_TYPE=Debug
    check "coverage: report" gcovr --root "$root" --filter lib/ --filter tools/weir/ -j "$cores" \
        --csv "$work/coverage/lines.csv" --html-details "$work/coverage/index.html" "$work/coverage"
    $ok || return 0
    for folder in lib/*/ lib/modules/*/ tools/weir/; do
        read -r run lines < <(awk -F, -v folder="$folder" 'index($1, folder) == 1 { lines += $2; run += $3 }
            END { print run + 0, lines + 0 }' "$work/coverage/lines.csv")
        ((lines > 0)) || continue
        least=90
        [[ $folder != lib/engine/ ]] || least=95
        check "coverage: $folder runs $((100 * run / lines))% of $lines lines, and must run $least%" \
            test $((100 * run)) -ge $((least * lines))
    done
}
