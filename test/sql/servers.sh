#!/bin/bash
# A PostgreSQL and a MariaDB server for the tests: on loopback, with their data in a temporary folder.
#
#   servers.sh run COMMAND...     starts both, runs COMMAND, and stops them
#   servers.sh bench COMMAND...   likewise, but they sync to disk, as they do by default
#   servers.sh add mysql          from within COMMAND: starts MySQL too, unless it runs already
#   servers.sh restart NAME       from within COMMAND: restarts postgres, mariadb or mysql
#
# COMMAND finds the folder in WEIR_TEST_SERVERS, and in it NAME.url, to which a database's name is
# added. If the variable is set already, those servers are used. WEIR_TEST_MYSQL names the folder in
# which MySQL is installed, which holds bin/mysqld.
set -euo pipefail

password=secret-of-the-tests
postgres_bin=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1)
PATH=$postgres_bin:$PATH:/usr/sbin

# Neither server runs as root.
as_server() {
    if ((EUID == 0)); then
        (cd / && exec setpriv --reuid=nobody --regid=nogroup --clear-groups "$@")
    else
        "$@"
    fi
}

# Below the range that the system hands to clients, so that a port stays free during a restart.
free_port() {
    python3 -c '
import random, socket
while True:
    port = random.randrange(20000, 30000)
    with socket.socket() as probe:
        try:
            probe.bind(("127.0.0.1", port))
            break
        except OSError:
            pass
print(port)'
}

make_postgres() {
    as_server initdb --pgdata="$folder/postgres" --username=weir --pwfile="$folder/password" \
        --auth=md5 --encoding=UTF8 --locale=C --no-sync
    echo "postgresql://weir:$password@127.0.0.1:$(<"$folder/postgres.port")/" >"$folder/postgres.url"
}

start_postgres() {
    local options="-c deadlock_timeout=50ms -c fsync=off -c wal_level=logical"
    [[ ! -f $folder/durable ]] || options=
    as_server pg_ctl start --wait --pgdata="$folder/postgres" --log="$folder/postgres/log" \
        --options="-h 127.0.0.1 -p $(<"$folder/postgres.port") -k $folder $options"
}

stop_postgres() {
    as_server pg_ctl stop --wait --pgdata="$folder/postgres" --mode="${1:-fast}"
}

make_mariadb() {
    # A server that starts deletes the temporary tables in its tmpdir, so no two may share one.
    as_server mariadb-install-db --no-defaults --datadir="$folder/mariadb" --tmpdir="$folder" \
        --skip-test-db --skip-name-resolve --debug-no-sync --innodb-flush-method=nosync
    printf '%s\n' "CREATE USER IF NOT EXISTS weir@'127.0.0.1' IDENTIFIED BY '$password';" \
        "GRANT ALL ON *.* TO weir@'127.0.0.1' WITH GRANT OPTION;" >"$folder/mariadb.sql"
    echo "mariadb://weir:$password@127.0.0.1:$(<"$folder/mariadb.port")/" >"$folder/mariadb.url"
}

start_mariadb() {
    local options=(--debug-no-sync --innodb-flush-log-at-trx-commit=2 --innodb-flush-method=nosync)
    [[ ! -f $folder/durable ]] || options=()
    # From 11.4 the server offers TLS unasked. Tests read its traffic, and need a server with none.
    as_server setsid --fork mariadbd --no-defaults --datadir="$folder/mariadb" --tmpdir="$folder" \
        --bind-address=127.0.0.1 --port="$(<"$folder/mariadb.port")" --skip-name-resolve \
        --socket="$folder/mariadb.socket" --pid-file="$folder/mariadb.pid" --skip-ssl \
        --init-file="$folder/mariadb.sql" --character-set-server=utf8mb4 "${options[@]}"
    for _ in {1..1200}; do
        if mariadb --no-defaults --host=127.0.0.1 --port="$(<"$folder/mariadb.port")" --user=weir \
            --skip-ssl --password="$password" --execute='DO 0' 2>/dev/null; then
            return
        fi
        sleep 0.05
    done
    return 1
}

stop_by_signal() {
    local pid
    pid=$(<"$folder/$1.pid")
    kill -"$2" "$pid"
    # Where nothing reaps orphans, it stays as a zombie.
    while [[ $(ps -o stat= -p "$pid") == [^Z]* ]]; do
        sleep 0.05
    done
}

stop_mariadb() {
    stop_by_signal mariadb TERM
}

# mysql_server OPTION...: all that a load can notice is left as MySQL ships it.
mysql_server() {
    local options=(--innodb-flush-log-at-trx-commit=2 --innodb-flush-method=nosync --sync-binlog=0
        --innodb-doublewrite=OFF --innodb-redo-log-capacity=64M)
    [[ ! -f $folder/durable ]] || options=()
    "$folder/mysql.home/bin/mysqld" --no-defaults --user="$(id -un)" --datadir="$folder/mysql" \
        --tmpdir="$folder" --log-error="$folder/mysql.log" --mysqlx=OFF \
        --character-set-server=utf8mb4 --collation-server=utf8mb4_0900_ai_ci "${options[@]}" "$@"
}

# The tests look on as `admin`. weir logs in as an ordinary user, with rights to their databases only.
make_mysql() {
    ln -sfn "${WEIR_TEST_MYSQL:?names no installed MySQL}" "$folder/mysql.home"
    printf '%s\n' "CREATE USER admin@'127.0.0.1' IDENTIFIED BY '$password';" \
        "GRANT ALL ON *.* TO admin@'127.0.0.1' WITH GRANT OPTION;" \
        "CREATE USER weir@'127.0.0.1' IDENTIFIED BY '$password';" \
        "GRANT ALL ON \`test%\`.* TO weir@'127.0.0.1';" >"$folder/mysql.sql"
    mysql_server --initialize-insecure --init-file="$folder/mysql.sql"
}

start_mysql() {
    mysql_server --daemonize --bind-address=127.0.0.1 --port="$(<"$folder/mysql.port")" \
        --skip-name-resolve --socket="$folder/mysql.socket" --pid-file="$folder/mysql.pid" &&
        echo "mysql://weir:$password@127.0.0.1:$(<"$folder/mysql.port")/" >"$folder/mysql.url"
}

stop_mysql() {
    stop_by_signal mysql TERM
}

# Shows a server's output only if something fails.
quietly() {
    "$@" >>"$folder/log" 2>&1 </dev/null || {
        echo "$0: $1 failed:" >&2
        cat "$folder"/*log >&2
        return 1
    }
}

clean_up() {
    stop_postgres immediate >/dev/null 2>&1 || true
    [[ ! -f $folder/mariadb.pid ]] || stop_by_signal mariadb KILL
    [[ ! -f $folder/mysql.pid ]] || stop_by_signal mysql KILL
    rm -rf "$folder"
}

set_up() {
    free_port >"$folder/$1.port"
    quietly "make_$1" && quietly "start_$1"
}

run() {
    [[ -z ${WEIR_TEST_SERVERS:-} ]] || exec "${@:2}"
    folder=$(mktemp -d "${TMPDIR:-/tmp}/weir-servers.XXXXXX")
    trap clean_up EXIT
    umask 022
    echo "$password" >"$folder/password"
    [[ $1 == run ]] || touch "$folder/durable"
    ((EUID != 0)) || chown nobody "$folder"

    set_up postgres &
    set_up mariadb
    wait $!
    WEIR_TEST_SERVERS=$folder "${@:2}"
}

case ${1:-} in
run | bench)
    run "$@"
    ;;
add)
    folder=$WEIR_TEST_SERVERS
    # Tests that run side by side may ask at once. The server must not inherit the lock.
    exec 9>"$folder/$2.lock"
    flock 9
    [[ -f $folder/$2.url ]] || set_up "$2" 9>&-
    ;;
restart)
    folder=$WEIR_TEST_SERVERS
    quietly "stop_$2"
    quietly "start_$2"
    ;;
*)
    echo "usage: $0 run COMMAND... | bench COMMAND... | add mysql | restart NAME" >&2
    exit 2
    ;;
esac
