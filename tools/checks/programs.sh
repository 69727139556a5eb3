# shellcheck shell=bash disable=SC2154
# Stages of tools/test.sh that use weir from outside, as installed.

# use_prefix FOLDER: makes that installed tree the one in use; for use within a check.
use_prefix() {
    export PATH=$1/bin:$PATH PKG_CONFIG_PATH=$1/lib/pkgconfig
    unset WEIR_MODULE_PATH LD_LIBRARY_PATH
}

# compile PACKAGE ARGUMENT...: builds ./program against an installed library.
compile() {
    local flags
    read -ra flags < <(pkg-config --cflags --libs "$1")
    shift
    cc -O2 -o program "$@" "${flags[@]}"
}

run_example() {
    local real_log=$shared/data/apache-access.log logs=()
    [[ ! -f $real_log ]] || logs=("$real_log")
    enter_scratch
    timeout -k 5 120 python3 "$root/test/examples/check_example.py" "$1" "${logs[@]}"
}

stage_examples() {
    local example
    need_release
    $ok || return 0
    for example in "$work"/release/bin/example-*; do
        check "${example##*/}" run_example "$example"
    done
}

run_acceptance() {
    local program=$1
    shift
    enter_scratch
    use_prefix "$prefix"
    compile weir "$shared/acceptance/$program.c"
    timeout -k 5 300 ./program "$@"
}

stage_acceptance() {
    local threads
    if [[ ! -d $shared/acceptance ]]; then
        echo "skip  acceptance: $shared is not there"
        return
    fi
    need_release
    $ok || return 0
    for threads in "" 1 2 8; do
        check "acceptance: segments, threads: ${threads:-inline}" \
            run_acceptance segments "$shared/acceptance/segments.cases" ${threads:+"$threads"}
    done
    check "acceptance: promises" run_acceptance promises
    check "acceptance: embedding" run_acceptance embedding
    # The other scenarios of this program judge by the clock.
    check "acceptance: heavy, a forked child" run_acceptance heavy a_forked_child_is_told_and_does_not_hang
}

run_page() {
    enter_scratch
    use_prefix "$prefix"
    cp -r "$root/examples" .
    if grep -q '^createdb ' "$root/$1"; then
        # shellcheck disable=SC2016
        "$root/test/sql/servers.sh" run sh -c 'PGHOST=127.0.0.1 PGUSER=weir \
            PGPORT=$(cat "$WEIR_TEST_SERVERS/postgres.port") \
            PGPASSWORD=$(cat "$WEIR_TEST_SERVERS/password") exec python3 "$@"' sh \
            "$root/test/docs/run_page.py" "$root/$1"
    else
        python3 "$root/test/docs/run_page.py" "$root/$1"
    fi
}

stage_docs() {
    local page
    need_release
    $ok || return 0
    for page in README.md docs/*.md; do
        check "examples in $page" run_page "$page"
    done
}
