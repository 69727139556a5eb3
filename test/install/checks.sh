# shellcheck shell=bash disable=SC2154
# The stage of tools/test.sh that takes weir up in each way that docs/install.md offers.

consumer=$root/test/install/consumer

headers_compile_alone() {
    local header strict=(-Wall -Wextra -Wpedantic -Wconversion -Werror -fsyntax-only)
    for header in "$prefix"/include/weir/*.h; do
        cc -x c -std=c11 "${strict[@]}" -I "$prefix/include" - <<<"#include <weir/${header##*/}>"
        c++ -x c++ -std=c++17 "${strict[@]}" -I "$prefix/include" - <<<"#include <weir/${header##*/}>"
    done
}

# Each pair of headers meets in one order in the first list, and in the other in the second.
headers_compile_together() {
    local order
    enter_scratch
    for order in cat tac; do
        (cd "$prefix/include" && printf '#include <%s>\n' weir/*.h) | $order >all.h
        cc -x c -std=c11 -Wall -Wextra -Werror -fsyntax-only -I "$prefix/include" all.h
        c++ -x c++ -std=c++17 -Wall -Wextra -Werror -fsyntax-only -I "$prefix/include" all.h
    done
}

version_macros_are_current() {
    use_prefix "$prefix"
    grep -F "WEIR_VERSION_STRING \"$(pkg-config --modversion weir)\"" "$prefix/include/weir/version.h"
}

thread_sanitizer_sees_only_real_races() {
    local flags
    enter_scratch
    use_prefix "$prefix"
    read -ra flags < <(pkg-config --cflags --libs weir)
    cc -O1 -g -fsanitize=thread -o program "$consumer/sanitized.c" "${flags[@]}"
    timeout -k 5 120 setarch -R ./program
    if TSAN_OPTIONS=halt_on_error=1 timeout -k 5 120 setarch -R ./program race 2>report; then return 1; fi
    grep 'data race' report
}

exports_only_public_names() {
    local library
    enter_scratch
    for library in weir weir-job; do
        readelf --dynamic "$prefix/lib/lib$library.so" | grep "SONAME.*\[lib$library\.so\.[0-9]"
        nm --dynamic --defined-only --format=just-symbols "$prefix/lib/lib$library.so" >>exported
        nm --extern-only --defined-only "$prefix/lib/lib$library.a" >>archived
    done
    find "$prefix/lib" -path '*/weir/*.so' -exec \
        nm --dynamic --defined-only --format=just-symbols {} ';' >>exported
    grep -q '^weir_status_text@@WEIR_0$' exported
    awk '!/^(weir_[a-z].*@@)?WEIR_0$/ { print "exported: " $0; bad = 1 } END { exit bad }' exported
    # A static library's hidden names can still clash with the program's. Weak ones are C++'s.
    awk '$2 ~ /^[BDRT]$/ && $3 !~ /^weir_/ { print "archived: " $3; bad = 1 } END { exit bad }' archived
}

# link_by_pkg_config PACKAGE SOURCE [--static]
link_by_pkg_config() {
    local flags
    enter_scratch
    cp -a "$prefix" tree
    # Without these links the linker takes the static libraries.
    [[ -z ${3-} ]] || rm tree/lib/libweir*.so
    use_prefix "$PWD/tree"
    read -ra flags < <(pkg-config ${3:+"$3"} --cflags --libs "$1")
    cc -o tree/bin/program "$consumer/$2" "${flags[@]}"
    cp "$root/examples/orders.csv" .
    program
}

# build_consumer CMAKE_OPTION...
build_consumer() {
    local program
    cmake -S "$consumer" -B build -G Ninja -DCMAKE_RUNTIME_OUTPUT_DIRECTORY="$PWD/bin" "$@"
    cmake --build build --parallel "$cores"
    cp "$root/examples/orders.csv" .
    export WEIR_MODULE_PATH=$prefix/lib/weir
    for program in bin/*; do "$program"; done
}

link_by_find_package() {
    enter_scratch
    cp -a "$prefix" tree
    build_consumer -DCMAKE_PREFIX_PATH="$PWD/tree"
}

link_by_fetch_content() {
    local program shared_libraries
    enter_scratch
    mkdir source packages
    cp -r "$root"/{CMakeLists.txt,cmake,include,lib} source
    git -C source init --quiet --initial-branch main
    git -C source add .
    git -C source -c user.name=test -c user.email=test@localhost -c commit.gpgsign=false \
        commit --quiet --message source
    # Concurrency Kit is the only library to be found.
    cp "$(pkg-config --variable=pcfiledir ck)/ck.pc" packages
    export PKG_CONFIG_LIBDIR=$PWD/packages
    for shared_libraries in OFF ON; do
        build_consumer -DWEIR_URL="file://$PWD/source" -DBUILD_SHARED_LIBS=$shared_libraries
        cmake --install build --prefix "installed-$shared_libraries"
    done
    rm -r build bin
    unset LD_LIBRARY_PATH
    for program in installed-*/bin/*; do "$program"; done
    ldd installed-ON/bin/engine | grep "libweir.* => $PWD/installed-ON/"
}

# load_with TREE: runs the main job, and one that needs a module, with that tree's libraries.
load_with() {
    use_prefix "$1"
    ldd "$1/bin/weir" | grep "libweir-job.* => $1/"
    weir load "$root/examples/orders.csv" orders.db
    (($(sqlite3 orders.db 'SELECT count(*) FROM orders') > 0))
    LD_DEBUG=files weir load "$root/examples/orders.csv" orders.xml 2>loaded
    grep -m 1 "$1/.*/weir/xml.so" loaded
    test -s orders.xml
}

moved_tree_works() {
    enter_scratch
    cmake --install "$work/release" --prefix first
    mv first "moved here"
    load_with "$PWD/moved here"
}

packages_work() {
    local module package
    enter_scratch
    cpack -G DEB --config "$work/release/CPackConfig.cmake"
    dpkg-deb --field weir_*.deb Depends | tee depends | grep libsqlite3
    if grep -E 'libpq|libmariadb|libcurl|libxml2|libxslt|libxlsx|libsnappy|mpi' depends; then return 1; fi
    dpkg-deb --field weir-xml_*.deb Depends | grep libxml2
    for module in "$prefix"/lib/weir/*.so; do
        dpkg-deb --field "weir-$(basename "$module" .so)"_*.deb Depends | grep 'weir (= '
    done
    for package in ./*.deb; do dpkg-deb --extract "$package" tree; done
    test -e tree/usr/lib/pkgconfig/weir.pc
    load_with "$PWD/tree/usr"
}

manuals_work() {
    local page
    enter_scratch
    for page in "$prefix"/share/man/man?/*; do groff -man -ww -z "$page" 2>>warnings; done
    if grep . warnings; then return 1; fi
    bash -n "$prefix/share/bash-completion/completions/weir"
    zsh -n "$prefix/share/zsh/vendor-completions/_weir"
    shopt -s nullglob
    # Debian's own Python is the one that sees Debian's packages.
    /usr/bin/python3 "$root/test/install/check_schema.py" "$prefix/share/weir/job.schema.json" \
        "$prefix"/share/doc/weir/docs/*.md "$root"/bench/jobs/*.yaml "$shared"/acceptance/jobs/*.yaml
}

stage_install() {
    need_release
    $ok || return 0
    check "install: each header compiles alone, as C and as C++" headers_compile_alone
    check "install: all headers compile together, in any order" headers_compile_together
    check "install: the version macros are the package's" version_macros_are_current
    check "install: the thread sanitizer reports only a program's own races" \
        thread_sanitizer_sees_only_real_races
    check "install: only weir_ names are exported" exports_only_public_names
    check "install: pkg-config weir" link_by_pkg_config weir engine.c
    check "install: pkg-config weir, static" link_by_pkg_config weir engine.c --static
    check "install: pkg-config weir-job" link_by_pkg_config weir-job job.c
    check "install: pkg-config weir-job, static" link_by_pkg_config weir-job job.c --static
    check "install: find_package" link_by_find_package
    check "install: FetchContent, and its program once installed" link_by_fetch_content
    check "install: manual pages, completions and the JSON Schema" manuals_work
    check "install: a moved tree" moved_tree_works
    check "install: Debian packages" packages_work
}
