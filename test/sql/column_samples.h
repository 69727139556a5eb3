/* The column types of each database, with values to try them on. */
#ifndef TEST_SQL_COLUMN_SAMPLES_H
#define TEST_SQL_COLUMN_SAMPLES_H

#include "database.h"

/* What the values are, so that more can be drawn and the right comparison made. */
typedef enum sample_family {
    FAMILY_OTHER,
    FAMILY_NUMBER, /* compared by worth; the next four too */
    FAMILY_INTEGER,
    FAMILY_DECIMAL,
    FAMILY_SINGLE,
    FAMILY_DOUBLE,
    FAMILY_TEXT,
    FAMILY_BYTES,
    FAMILY_DATE,
    FAMILY_TIMESTAMP,
    FAMILY_JSON,
} sample_family;

typedef struct column_sample {
    const char *type; /* NULL ends the list */
    sample_family family;
    /* As SQL. The first is an everyday one, which nothing may reject. */
    const char *values[16];
} column_sample;

const column_sample *column_samples(const database *db);

/* A value of the family as SQL, or NULL if none can be drawn. */
const char *column_sample_draw(sample_family family, test_random *random);

/* An address at which weir's sessions have a zone with summer time. On MariaDB that is only from
 * 2024-03-31T01:00Z to 2024-10-27T01:00Z, and the offsets are +01:00 and +02:00. */
const char *place_with_summer_time(database *db);

#endif
