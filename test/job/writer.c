#include "jobs.h"

#include <weir/sql.h>

static void enter_folder(void)
{
    (void)test_folder();
}

TestSuite(writer, .init = enter_folder, .timeout = 60);

Test(writer, its_settings_are_never_taken_for_parameters)
{
    const weir_sql_config config = {
        .dsn = "dbi:SQLite:dbname=${a}$${b.db",
        .initialize = (const char *const[]){"CREATE TABLE t (a)", NULL},
        .queries = (const char *const[]){"INSERT INTO t VALUES (<<< params.a >>>)", NULL},
        .params = (const char *const[]){"a", "${env:HOME}", "unused", "", NULL}};
    const weir_sql_field field = {"n", weir_value_integer(1)};
    weir_sql *sql;
    weir_error error;

    cr_assert_eq(weir_sql_create(&config, &sql, &error), WEIR_OK, "%s", error.message);
    cr_assert_eq(weir_sql_add(sql, &field, 1, NULL), WEIR_OK);
    cr_assert_eq(weir_sql_finish(sql, NULL, NULL), WEIR_OK);
    cr_assert_eq(weir_sql_add(sql, &field, 1, NULL), WEIR_INVALID);
    weir_sql_destroy(sql);
    cr_assert_str_eq(test_shell("sqlite3 '${a}$${b.db' 'SELECT a FROM t'").out, "${env:HOME}\n");
}
