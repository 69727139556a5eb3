# shellcheck shell=bash disable=SC2154
# The stage of tools/test.sh that measures how much of the code the tests run.

# The test programs' counts are matched to the libraries' functions by name.
report_coverage() {
    local library binaries=("$work/address/bin/weir" -instr-profile "$scratch/counts/all")

    for library in "$work"/address/lib/{,weir/}*.so; do
        binaries+=(-object "$library")
    done
    llvm-profdata merge -o "$scratch/counts/all" "$scratch"/counts/*.profraw
    llvm-cov export -format=lcov -summary-only -ignore-filename-regex="$mysql_only_files" \
        "${binaries[@]}" >"$scratch/counts/summary"
    llvm-cov show -format=html -show-branches=count -output-dir "$work/coverage" "${binaries[@]}"
}

# covers FOLDER PERCENT lines|branches
covers() {
    local key=L run all
    [[ $3 == lines ]] || key=BR
    read -r run all < <(awk -v file="SF:$root/$1" -v key=$key -F: '
        /^SF:/ { inside = index($0, file) == 1 }
        inside && $1 == key "H" { run += $2 }
        inside && $1 == key "F" { all += $2 }
        END { print run + 0, all + 0 }' "$scratch/counts/summary")
    check "coverage: $1 runs $((all > 0 ? 100 * run / all : 0))% of $all $3, and must run $2%" \
        test $((all > 0 && 100 * run >= $2 * all)) = 1
}

stage_coverage() {
    local folder
    need_address
    $ok || return 0
    check "coverage: report in build-test/coverage" report_coverage
    $ok || return 0
    covers lib/engine/ 95 lines
    covers lib/engine/ 90 branches
    for folder in lib/*/ lib/modules/*/ tools/weir/; do
        [[ $folder == lib/engine/ || $folder == lib/modules/ ]] || covers "$folder" 90 lines
    done
}
