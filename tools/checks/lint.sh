# shellcheck shell=bash disable=SC2154
# Stages of tools/test.sh that read the source.

# each_source PATTERN COMMAND...: gives the command every source file whose name matches.
each_source() {
    local pattern=$1
    shift
    find .ci bench examples include lib test tools -type f -regextype posix-extended \
        -regex "$pattern" -print0 | sort -z | xargs -0 "$@"
}

stage_format() {
    check "clang-format" each_source '.*\.(c|h|cpp)' clang-format --dry-run -Werror
}

tidy() {
    configure "$work/tidy" -DWEIR_TESTS=ON -DWEIR_BENCHMARKS=ON -DWEIR_LTO=OFF \
        -DCMAKE_EXPORT_COMPILE_COMMANDS=ON
    cmake --build "$work/tidy" --target weir-lua-bytecode
    each_source '.*\.(c|cpp)' -P "$cores" -n 4 clang-tidy -p "$work/tidy" --quiet 2>&1 |
        sed -E '/^[0-9]+ warnings? generated/d'
}

stage_tidy() {
    check "clang-tidy" tidy
}

stage_scripts() {
    check "shellcheck" each_source '.*\.(sh|bash)|\.ci/run' shellcheck --external-sources
    check "mypy" each_source '.*\.py' mypy --strict --scripts-are-modules --cache-dir "$work/mypy"
}

stage_layers() {
    need_release
    $ok || return 0
    check "layers use only those above them" python3 test/layers/check_layers.py "$work/release"
}
