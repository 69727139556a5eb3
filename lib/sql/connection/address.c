#include "address.h"
#include "sql/sqlite/declare.h"
#include "sql/sqlite/sqlite.h"

#include <string.h>
#include <strings.h>
#include <weir/module.h>
#include <weir/ranks.h>

enum { MAX_DRIVER_NAME = 32 };

static bool skip(const char **text, const char *prefix)
{
    size_t size = strlen(prefix);
    bool found = strncasecmp(*text, prefix, size) == 0;

    *text += found ? size : 0;
    return found;
}

static const char *driver_called(const char *name)
{
    static const struct {
        const char *alias, *driver;
    } aliases[] = {{"sqlite", "sqlite"},       {"pg", "postgres"},   {"postgres", "postgres"},
                   {"postgresql", "postgres"}, {"mysql", "mariadb"}, {"mariadb", "mariadb"}};

    for (size_t i = 0; i < sizeof aliases / sizeof *aliases; i++) {
        if (strcasecmp(name, aliases[i].alias) == 0)
            return aliases[i].driver;
    }
    return name;
}

/* Takes the driver's name off `dbi:NAME:settings` or `NAME://rest`. */
static bool split(const char *text, char name[MAX_DRIVER_NAME], weir_db_address *where)
{
    const char *rest = text;
    bool is_dsn = skip(&rest, "dbi:");
    size_t size = strspn(rest, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");

    if (size == 0 || size >= MAX_DRIVER_NAME || rest[size] != ':')
        return false;
    memcpy(name, rest, size);
    name[size] = '\0';
    rest += size + 1;

    if (strcasecmp(name, "sqlite") == 0) {
        (void)(is_dsn ? skip(&rest, "dbname=") || skip(&rest, "database=") || skip(&rest, "db=")
                      : skip(&rest, "//"));
    } else if (!is_dsn) {
        where->is_url = true;
        where->place = text;
        return skip(&rest, "//");
    }
    where->place = rest;
    return true;
}

/* A client would take part of such a password for the host or the database, and print it. */
static bool has_bare_password(const char *url)
{
    const char *start = strstr(url, "://") + strlen("://");
    const char *query = strchr(start, '?');
    const char *equals = query == NULL ? NULL : strchr(query, '=');
    const char *at = memrchr(start, '@', equals == NULL ? strlen(start) : (size_t)(equals - start));

    return at != NULL && start + strcspn(start, "@/?") != at;
}

static weir_status find_driver(weir__address *address, const char *name, weir_error *error)
{
    const void *symbol = &weir__sqlite_driver;
    weir_status status = strcmp(name, "sqlite") == 0
                             ? WEIR_OK
                             : weir_module_symbol(name, "weir_db_driver_entry", &symbol, error);

    if (status != WEIR_OK)
        return status;
    address->driver = symbol;
    if (address->driver->version != WEIR_DB_VERSION)
        return weir_error_set(error, WEIR_INVALID,
                              "the %s module was built for driver interface %u, and this is %d",
                              name, address->driver->version, WEIR_DB_VERSION);
    return WEIR_OK;
}

static weir_status read_address(weir__address *address, const char *driver, const char *text,
                                weir_error *error)
{
    weir_db_address *where = &address->where;
    char name[MAX_DRIVER_NAME];

    if (driver != NULL && strcmp(driver, "sqlite") == 0)
        where->place = text;
    else if (!split(text, name, where))
        return weir_error_set(error, WEIR_INVALID,
                              "a database is named by a URL, such as postgresql://user@host/name "
                              "or mariadb://user@host/name, or by a DSN, such as "
                              "dbi:SQLite:dbname=FILE");
    else if (driver != NULL && strcmp(driver_called(driver), driver_called(name)) != 0)
        return weir_error_set(error, WEIR_INVALID, "this address is for %s, not %s",
                              driver_called(name), driver);
    else
        driver = driver_called(name);

    if (where->is_url && has_bare_password(text))
        return weir_error_set(error, WEIR_INVALID,
                              "in a URL's user and password, write @ as %%40, / as %%2F and ? as "
                              "%%3F");
    weir_status status = find_driver(address, driver, error);
    if (status == WEIR_OK && address->driver->check_address != NULL)
        status = address->driver->check_address(where, error);
    return status;
}

weir_status weir__address_read(weir_context *context, weir__address *address, const char *driver,
                               const char *text)
{
    weir_error cause = {0};
    weir_status status = read_address(address, driver, text, &cause);

    if (status == WEIR_OK)
        return address->driver->dialect->flags & WEIR_DB_IS_FILE
                   ? weir__sqlite_declare(context, address->where.place)
                   : WEIR_OK;
    if (status == WEIR_NO_MEMORY)
        return weir_error_no_memory(weir_context_error(context));
    return weir_node_refuse(weir_context_node(context), weir_context_error(context), "%s",
                            cause.message);
}

weir_status weir__address_check_writers(weir_context *context, const weir__address *address)
{
    if (!(address->driver->dialect->flags & WEIR_DB_IS_FILE))
        return WEIR_OK;
    return weir_ranks_refuse(
        context, "a database file has one writer; load a server, or run on one machine");
}
