# shellcheck shell=bash disable=SC2154
# The stage of tools/test.sh that builds for 64-bit Arm and runs tests under qemu. It needs Debian,
# whose mirrors serve every architecture.

# Unpacks the arm64 libraries into a folder. apt keeps its state there too, so the machine's own
# packages and architectures are left as they are.
make_sysroot() {
    local sysroot=$1 state=$1.apt package packages link
    local apt=(apt-get -qq -o Acquire::Retries=5
        -o APT::Architecture=arm64 -o APT::Architectures=arm64
        -o Dir::State="$state" -o Dir::State::status="$state/status" -o Dir::Cache="$state")

    ! cmp -s "$root/tools/packages.txt" "$state/fetched" || return 0
    mapfile -t packages < <(sed -n 's/^build \(.*-dev\)$/\1/p' "$root/tools/packages.txt")
    mkdir -p "$state/lists/partial" "$state/archives/partial"
    : >"$state/status"
    "${apt[@]}" update || echo "Going on with the sources that answered."
    "${apt[@]}" install -y --download-only --no-install-recommends \
        "${packages[@]}" libc6-dev libstdc++6 libcriterion-dev
    for package in "$state"/archives/*.deb; do
        dpkg-deb --extract "$package" "$sysroot"
    done
    # An absolute link would lead out of the folder.
    find "$sysroot" -lname '/*' | while read -r link; do
        ln -sfn "$sysroot$(readlink "$link")" "$link"
    done
    cp "$root/tools/packages.txt" "$state/fetched"
}

build_for_arm() {
    local programs=(test-engine test-files)
    ! $long || programs=(all)
    configure "$work/arm" --toolchain "$root/cmake/aarch64.cmake" -DWEIR_SYSROOT="$work/arm-sysroot" \
        -DWEIR_TESTS=ON -DWEIR_WERROR=ON -DWEIR_LTO=OFF
    cmake --build "$work/arm" --parallel "$cores" --target "${programs[@]}"
}

stage_arm() {
    if ! grep -qx ID=debian /etc/os-release; then
        echo "skip  arm: this is not Debian"
        return
    fi
    check "arm: fetch libraries" make_sysroot "$work/arm-sysroot"
    $ok || return 0
    check "arm: build" build_for_arm
    $ok || return 0
    if $long; then
        run_tests arm --tests-regex '^(engine|record|files)'
    else
        CRITERION_TEST_PATTERN='@(threads|send|run|csv_vector|plain_text)/*' \
            run_tests arm --tests-regex '^(engine|files)$'
    fi
}
