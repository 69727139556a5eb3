/* A bound is a point in the order of a cursor column, which holds numbers or times. */
#ifndef WEIR_SQL_BOUND_H
#define WEIR_SQL_BOUND_H

#include <weir/database.h>

/** All zeros is no bound, which lies before every value. */
typedef struct weir__bound {
    weir_value value; /* a number, date or timestamp that points to no bytes */
    bool is_text;     /* the column holds its times as text, as SQLite's do */
} weir__bound;

/** How far a late row may lie behind the newest one. */
typedef struct weir__overlap {
    double amount; /* in seconds for times */
    bool is_given, has_unit;
} weir__overlap;

/** Reads a number, or a length of time such as 15m or "2 hours". */
bool weir__overlap_read(const char *text, weir__overlap *overlap);

static inline bool weir__bound_exists(const weir__bound *bound)
{
    return bound->value.type != WEIR_NULL;
}

bool weir__bound_is_time(const weir__bound *bound);
/** Whether both are numbers, both times, or both times held as text. */
bool weir__bounds_are_alike(const weir__bound *a, const weir__bound *b);

/** The bound at a column's value, or just below it. There is none for null, infinity, or text that
 *  is no ISO 8601 time. */
weir__bound weir__bound_at(const weir_value *value);
/** The bound that many seconds after 1970. */
weir__bound weir__bound_at_second(int64_t second);

/** Whether both exist, are numbers or are times, and `a` is the less. */
bool weir__bound_is_below(const weir__bound *a, const weir__bound *b);

/** Whether both are numbers, and `high` lies further above `low` than both the overlap and the
 *  default one reach. */
bool weir__bounds_are_apart(const weir__bound *low, const weir__bound *high, weir__overlap overlap);

/** Roughly the worth of a bound that is a number, and NaN for any other. */
double weir__bound_number(const weir__bound *bound);

/** The bound that lies the overlap, or the default one, before this one. */
weir__bound weir__bound_less(weir__bound bound, weir__overlap overlap);

/** A parameter such that `column >= parameter` holds for every value from the bound on, and perhaps
 *  for a few before it. Text lies in `room`. */
weir_value weir__bound_parameter(const weir__bound *bound, const weir_db_dialect *dialect,
                                 char room[WEIR_VALUE_ROOM]);

/** For messages. */
const char *weir__bound_print(const weir__bound *bound, char room[WEIR_VALUE_ROOM + 1]);

/** A bound as one word, for weir_progress, and the reverse. The word ends at a space. */
void weir__bound_spell(const weir__bound *bound, weir_buffer *text);
weir__bound weir__bound_read(const char *word);

#endif
