/* Rows that this layer's option tables share, for a `self` of the given type with an `address_text`
 * and an `address`. */
#ifndef WEIR_SQL_OPTIONS_H
#define WEIR_SQL_OPTIONS_H

#include <stddef.h>
#include <weir/options.h>

#define WEIR__OPTION(type, field, name_, kind_, help_, ...)                            \
    {                                                                                  \
        .name = (name_), .kind = WEIR_OPTION_##kind_, .offset = offsetof(type, field), \
        .help = (help_), __VA_ARGS__                                                   \
    }

#define WEIR__LOGIN_OPTIONS(type)                                                 \
    WEIR__OPTION(type, address.where.user, "user", TEXT, "the user to log in as", \
                 .flags = WEIR_OPTION_SECRET),                                    \
        WEIR__OPTION(type, address.where.pass, "pass", TEXT,                      \
                     "that user's password, best given as ${env:NAME}",           \
                     .flags = WEIR_OPTION_SECRET)

#define WEIR__FILE_OPTIONS(type)                                        \
    WEIR__OPTION(type, address_text, "path", TEXT, "the database file", \
                 .flags = WEIR_OPTION_REQUIRED)

#define WEIR__SERVER_OPTIONS(type)                                                   \
    WEIR__OPTION(type, address_text, "url", TEXT, "the database, as a URL or a DSN", \
                 .flags = WEIR_OPTION_REQUIRED | WEIR_OPTION_SECRET),                \
        WEIR__LOGIN_OPTIONS(type)

/* For one with a weir__committer called `committer`. */
#define WEIR__COMMIT_OPTIONS(type, every)                                                          \
    WEIR__OPTION(type, committer.options.commit_every, "commit_every", COUNT,                      \
                 "records in each transaction; 0 makes the load all or nothing",                   \
                 .initial = (every), .flags = WEIR_OPTION_TUNING),                                 \
        WEIR__OPTION(type, committer.options.once, "once", FLAG,                                   \
                     "record which files are loaded, so that a rerun loads only new ones",         \
                     .flags = WEIR_OPTION_TUNING),                                                 \
        WEIR__OPTION(type, committer.options.resume, "resume", FLAG,                               \
                     "record a position with each commit, for a rerun to go on from",              \
                     .initial = "true", .flags = WEIR_OPTION_TUNING),                              \
        WEIR__OPTION(type, committer.options.max_retries, "max_retries", COUNT,                    \
                     "retries in a row after a deadlock, a lock or a lost connection",             \
                     .initial = "50", .flags = WEIR_OPTION_TUNING),                                \
        WEIR__OPTION(type, committer.options.debug, "debug", COUNT,                                \
                     "1 logs commits and retries, 2 each record's statements too", .initial = "0", \
                     .flags = WEIR_OPTION_TUNING)

#endif
