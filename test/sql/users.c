#include "users.h"

#include <string.h>

const char *db_add_user(database *db, const char *rights)
{
    const char *name = db->own_name, *login = strstr(db->place, "weir:");

    if (db->kind == POSTGRES)
        db_run(db, "CREATE ROLE %s LOGIN PASSWORD '%s'; GRANT USAGE ON SCHEMA %s TO %s", name,
               DATABASE_PASSWORD, name, name);
    else
        db_run(db, "CREATE USER %s IDENTIFIED BY '%s'", name, DATABASE_PASSWORD);
    db_run(db, "GRANT %s TO %s", rights, name);
    return test_format("%.*s%s%s", (int)(login - db->place), db->place, name,
                       login + strlen("weir"));
}
