# shellcheck shell=bash
# What try.sh and test.sh share: installing packages and building.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cores=$(nproc)

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# install_packages GROUP...: installs those of tools/packages.txt that are missing.
install_packages() {
    local group package missing=()

    if ! command -v apt-get >/dev/null; then
        echo "This is not Debian or Ubuntu: install what tools/packages.txt lists yourself." >&2
        return
    fi
    while read -r group package; do
        if [[ " $* " == *" $group "* &&
            $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) != installed* ]]; then
            missing+=("$package")
        fi
    done <"$root/tools/packages.txt"
    ((${#missing[@]} > 0)) || return 0

    echo "Installing ${missing[*]}" >&2
    # One unreachable source should not stop an install that the others can serve.
    as_root apt-get update -qq >&2 || echo "Going on with the package lists at hand." >&2
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
        -o DPkg::Lock::Timeout=300 "${missing[@]}" >&2
}

# configure FOLDER [CMAKE_OPTION...]
configure() {
    local folder=$1 generator=(-G Ninja)
    shift
    # A folder that was configured by hand keeps its generator.
    [[ ! -e $folder/CMakeCache.txt ]] || generator=()
    cmake -S "$root" -B "$folder" "${generator[@]}" --log-level=WARNING "$@"
}

# build FOLDER [CMAKE_OPTION...]
build() {
    configure "$@" && cmake --build "$1" --parallel "$cores"
}
