/* A second user of a test's database, who has only the rights that the test grants. */
#ifndef TEST_SQL_USERS_H
#define TEST_SQL_USERS_H

#include "database.h"

/* Makes the user, whose name is the database's `own_name`, and grants `rights`, such as
 * "INSERT ON t". Gives the database's URL for that user. */
const char *db_add_user(database *db, const char *rights);

#endif
