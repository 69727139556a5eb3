# shellcheck shell=bash disable=SC2154,SC2034
# The stage of tools/test.sh that runs the database tests on MySQL, which Debian does not package.
# WEIR_TEST_MYSQL may name the folder of an installed server, to use in place of conda-forge's.

# These suites meet most of what MySQL does otherwise than MariaDB. The long run has all of them.
usual_mysql_suites='copy_pairs|mysql_family|increments_under_load|kills|reach|statements|upserts'

install_mysql() {
    [[ -x $work/mysql-$1/bin/mysqld ]] ||
        micromamba create --yes --quiet --prefix "$work/mysql-$1" --override-channels \
            --channel conda-forge "mysql-server=$1"
}

# Uses a build that an earlier stage made, and best the one that counts coverage. Sets `ok`.
choose_mysql_build() {
    if [[ -n ${address_ok-} ]]; then
        mysql_build=address ok=$address_ok
    elif [[ -n ${quick_ok-} ]]; then
        mysql_build=quick ok=$quick_ok
    else
        mysql_build=release
        need_release
    fi
}

# test_on_mysql LABEL FOLDER
test_on_mysql() {
    local suites="@($usual_mysql_suites)"

    ! $long || suites='*'
    check "$1: tests" at_fixed_addresses env WEIR_TEST_MYSQL="$2" \
        "$work/$mysql_build/bin/test-sql" --jobs 1 --filter "$suites/*mysql*"
}

stage_mysql() {
    local version versions=(8.4)

    if [[ -z $given_mysql ]] && ! command -v micromamba >/dev/null; then
        echo "skip  mysql: there is no micromamba to install it, and WEIR_TEST_MYSQL is not set"
        return
    fi
    choose_mysql_build
    $ok || return 0
    [[ $mysql_build != address ]] || mysql_only_files='^$'
    if [[ -n $given_mysql ]]; then
        test_on_mysql mysql "$(realpath "$given_mysql")"
        return
    fi
    ! $long || versions+=(9)
    for version in "${versions[@]}"; do
        check "mysql $version: install" install_mysql "$version"
        if $ok; then test_on_mysql "mysql $version" "$work/mysql-$version"; fi
    done
}

# Coverage leaves these out unless this stage runs on the build that counts.
mysql_only_files='/(mysql|json_numbers|inserted_row|hidden_keys|narrow|upsert_join)\.c$'

# The other stages would otherwise run every test on it too.
given_mysql=${WEIR_TEST_MYSQL-}
unset WEIR_TEST_MYSQL
