/* Pieces of SQL that the dialects of MariaDB and MySQL share. */
#ifndef MARIADB_CATALOG_SQL_H
#define MARIADB_CATALOG_SQL_H

#include "mariadb.h"

#define SCHEMA "COALESCE(NULLIF(?, ''), DATABASE())"
#define TABLE " table_schema = " SCHEMA " AND table_name = ?"
#define ITS_COLUMNS " FROM information_schema.columns WHERE" TABLE
#define BYTES(text) "CAST(" text " AS BINARY)"

#define HAS_ON_ALL_TABLES(privileges)                                                   \
    "EXISTS (SELECT 1 FROM information_schema.user_privileges WHERE privilege_type IN " \
    "(" privileges ")"                                                                  \
    " AND REPLACE(grantee, CHAR(39), '') = CURRENT_USER())"

#define FORGETFUL_QUERY(unless)                                        \
    "SELECT engine FROM information_schema.tables"                     \
    " LEFT JOIN information_schema.engines USING (engine) WHERE" TABLE \
    " AND (table_type = 'VIEW' OR transactions <> 'YES'" unless ")"

/* A target that has TLS must not send its rows over a network without it. */
#define LOGIN_QUERY(status_schema)                                                   \
    "SELECT CONCAT(REGEXP_REPLACE(USER(), '@[^@]*$', ''), ' ', variable_value <> ''" \
    " OR SUBSTRING_INDEX(USER(), '@', -1) IN ('localhost', '127.0.0.1', '::1'))"     \
    " FROM " status_schema ".session_status WHERE variable_name = 'SSL_CIPHER'"

#define SETTINGS_QUERY(more)                                                                    \
    "SELECT CONCAT('USE `', REPLACE(DATABASE(), '`', '``'), '`') FROM DUAL"                     \
    " WHERE DATABASE() IS NOT NULL UNION ALL SELECT CONCAT('SET time_zone = ',"                 \
    " QUOTE(@@time_zone), ', sql_mode = ', QUOTE(@@sql_mode), ', lc_time_names = ',"            \
    " QUOTE(@@lc_time_names), ', foreign_key_checks = ', @@foreign_key_checks + 0,"             \
    " ', unique_checks = ', @@unique_checks + 0, ', auto_increment_increment = ',"              \
    " @@auto_increment_increment, ', auto_increment_offset = ', @@auto_increment_offset, " more \
    ")"

#endif
