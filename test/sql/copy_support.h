/* Two databases for each test of `weir copy`. */
#ifndef TEST_SQL_COPY_SUPPORT_H
#define TEST_SQL_COPY_SUPPORT_H

#include "database.h"

/* A connected, empty database of the named kind. `role` keeps a test's two apart. */
database copy_open(const char *kind, const char *role);

/* Whether the database refuses the statement. SQLite checks foreign keys for it. */
bool db_refuses(database *db, const char *sql);

/* Fills `table` (id, label) with that many rows. */
void db_fill(database *db, const char *table, int count);

#define copy_with(from, to, ...) test_weir("copy", (from)->place, (to)->place, __VA_ARGS__)
#define copy_all(from, to) copy_with(from, to, "--verify")

#define PAIR_BODY(suite, name) static void suite##_##name(database *from, database *to)
#define PAIR_TEST(suite, name, title, source, target)                            \
    PAIR_BODY(suite, name);                                                      \
    Test(suite, title)                                                           \
    {                                                                            \
        database from = copy_open(source, "from"), to = copy_open(target, "to"); \
        suite##_##name(&from, &to);                                              \
        database_disconnect(&from);                                              \
        database_disconnect(&to);                                                \
    }

#define FOR_PAIR(suite, name, source, target) \
    PAIR_TEST(suite, name, name##_from_##source##_to_##target, #source, #target)

/* A pair whose source and target the others cover. It runs only if WEIR_TEST_SEEDS is set. */
#define FOR_MORE(suite, name, source, target) \
    PAIR_TEST(suite, name, more_##name##_from_##source##_to_##target, #source, #target)

/* This is followed by the test's body, which sees `from` and `to`. */
#define ON_PAIR(suite, name, source, target) \
    FOR_PAIR(suite, name, source, target) PAIR_BODY(suite, name)

#endif
