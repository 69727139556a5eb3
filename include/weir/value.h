/* Values: what a record holds in one column.
 *
 * A value is 16 bytes and is passed by copy. It never owns the bytes it points to: those belong to
 * the record's block. Every function here may be called from any thread. */
#ifndef WEIR_VALUE_H
#define WEIR_VALUE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <weir/buffer.h>
#include <weir/status.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum weir_value_type {
    WEIR_NULL,      /* no value; in a schema, a type that is not known beforehand */
    WEIR_TEXT,      /* `size` bytes of UTF-8 at `text`, with no NUL after them */
    WEIR_INTEGER,   /* `integer` */
    WEIR_DECIMAL,   /* `integer` / 10^`scale`, unless it is spelled */
    WEIR_FLOAT,     /* `real` */
    WEIR_BOOLEAN,   /* `integer` is 0 or 1 */
    WEIR_DATE,      /* `integer` days since 1970-01-01 */
    WEIR_TIMESTAMP, /* `integer` seconds since 1970-01-01T00:00:00 and `size` nanoseconds */
    WEIR_JSON,      /* `size` bytes of JSON at `text`; see <weir/nested.h> */
    WEIR_BYTES,     /* `size` bytes of any kind at `text` */
} weir_value_type;

enum {
    /* A decimal that is held as text: `size` bytes of JSON number at `text`. That happens if 64
     * bits cannot hold it, or would not print it as it was read (1e5, -0). On WEIR_JSON, it means
     * that the text is exactly as its column had it. */
    WEIR_SPELLED = 1,
    /* A timestamp whose seconds are UTC, and whose `scale` is its offset in minutes. */
    WEIR_ZONED = 2,
    /* The value was converted by `types`, so a target need not preserve how it was spelled. */
    WEIR_CONVERTED = 4,
    /* Empty text that a CSV file wrote as "". It is empty text in a text column, and null in any
     * other. An empty cell has no flag, and is null in every column of a database. */
    WEIR_QUOTED = 8,
    /* Text that was a string in JSON, so that a JSON column keeps it as one. */
    WEIR_STRING = 16,
    /* A null in weir_rows that stands for a column which the record lacks. */
    WEIR_ABSENT = 128,
};

enum {
    WEIR_DECIMAL_SCALE = 18,      /* a decimal with more decimals than this is WEIR_SPELLED */
    WEIR_DECIMAL_DIGITS = 100000, /* the most on each side of the point, to convert or compute */
};

/** What a decimal's `integer` is divided by, for each `scale`. */
static const int64_t weir_powers_of_ten[WEIR_DECIMAL_SCALE + 1] = {
    1,
    10,
    100,
    1000,
    10000,
    100000,
    1000000,
    10000000,
    100000000,
    1000000000,
    10000000000,
    100000000000,
    1000000000000,
    10000000000000,
    100000000000000,
    1000000000000000,
    10000000000000000,
    100000000000000000,
    1000000000000000000,
};

enum {
    WEIR_DAY_SECONDS = 86400,
    WEIR_FIRST_DAY = -719162, /* 0001-01-01, the first date that weir reads */
    WEIR_LAST_DAY = 2932896,  /* 9999-12-31, the last */
};

typedef struct weir_value {
    union {
        const char *text;
        int64_t integer;
        double real;
    };
    uint32_t size;
    uint8_t type; /* a weir_value_type */
    uint8_t flags;
    int16_t scale;
} weir_value;

WEIR_API weir_value weir_value_text(const char *text, size_t size);
WEIR_API weir_value weir_value_integer(int64_t integer);
WEIR_API weir_value weir_value_float(double real);
WEIR_API weir_value weir_value_boolean(bool truth);

/** Makes an integer or decimal from a valid JSON number, so that it prints back digit for digit.
 *  The result may point into `text`. */
WEIR_API weir_value weir_value_number(const char *text, size_t size);

/** Whether the value points to `size` bytes at `text`. A copy that is to last must copy them
 *  too. */
WEIR_API bool weir_value_has_bytes(const weir_value *value);

/** The name that job files use for a type, and the reverse. */
WEIR_API const char *weir_type_name(weir_value_type type);
WEIR_API bool weir_type_find(const char *name, weir_value_type *type);

enum { WEIR_VALUE_ROOM = 64 };

/** Returns the value as text, which is either written in `room` or is the value's own. Null is
 *  empty, a date or timestamp is ISO 8601, and a float has the fewest digits that read back the
 *  same. */
WEIR_API const char *weir_value_print(const weir_value *value, char room[WEIR_VALUE_ROOM],
                                      size_t *size);

/** Appends the value as JSON: bytes in base64; NaN and infinities as strings. */
WEIR_API void weir_value_to_json(const weir_value *value, weir_buffer *out);

/** Appends the value's key: bytes that are equal exactly when two values count as the same key.
 *  Text is unchanged. A number gives its shortest plain spelling, and a timestamp its time in UTC,
 *  so each has the same key as that text. A key never holds the byte 0xFF. */
WEIR_API void weir_value_to_key(const weir_value *value, weir_buffer *key);

/** A hash of those bytes, which is the same in every process. For a key of several values, pass
 *  each hash as the next one's seed. The caller checks scratch->failed. */
WEIR_API uint64_t weir_value_hash(const weir_value *value, uint64_t seed, weir_buffer *scratch);

/** Appends text as a JSON string. A byte that is not UTF-8 is written as U+FFFD. */
WEIR_API void weir_text_to_json(const char *text, size_t size, weir_buffer *out);

/** Appends text for a message: in quotes, cut to a few dozen characters, controls escaped. A NUL
 *  follows it, which out->size does not count. */
WEIR_API void weir_text_quote(const char *text, size_t size, weir_buffer *out);

/** How many leading bytes are whole, valid UTF-8: `size` if all are. Vectorised. */
WEIR_API size_t weir_text_valid_prefix(const char *text, size_t size);

/** How many columns of a terminal the text takes, if it has no control characters. */
WEIR_API size_t weir_text_width(const char *text, size_t size);

/** Append the text in upper or lower case, by Unicode's rules. */
WEIR_API void weir_text_upper(const char *text, size_t size, weir_buffer *out);
WEIR_API void weir_text_lower(const char *text, size_t size, weir_buffer *out);

/** Narrows the span to leave out Unicode white space at both ends. */
WEIR_API void weir_text_trim(const char **text, size_t *size);

/** How text spells a typed value. Zero means any unambiguous spelling. */
typedef struct weir_spelling {
    const char *format;       /* as for strptime; "yes/no"; a number such as "1.234,5"; or "hex" */
    const char *decimal_mark; /* default "." */
    const char *thousands_mark; /* default none */
} weir_spelling;

/** Checks a spelling before any value is read. */
WEIR_API weir_status weir_spelling_check(const weir_spelling *spelling, weir_value_type type,
                                         weir_error *error);

/**
 * Converts a value in place to an equal value of that type. Null stays null. Text of nothing but
 * spaces becomes null, unless the type is WEIR_TEXT.
 *
 * Ownership: a result that needs new bytes points into `scratch`, which is emptied first; the
 *            caller copies them out if scratch->size is not zero. `spelling` may be NULL.
 * Returns:   WEIR_INVALID, with the value untouched and a message that quotes it and names the
 *            fix, if it is not of that type or is ambiguous.
 */
WEIR_API weir_status weir_value_convert(weir_value *value, weir_value_type type,
                                        const weir_spelling *spelling, weir_buffer *scratch,
                                        weir_error *error);

enum { WEIR_PLAIN_BATCH = 64 };

/** A faster weir_value_convert() for up to WEIR_PLAIN_BATCH values. It converts only text in the
 *  plain form that programs write, and leaves the other values unchanged. In the result, bit i is
 *  set if value i was left. */
WEIR_API uint64_t weir_values_convert_plain(weir_value *const *values, size_t count,
                                            weir_value_type type, const weir_spelling *spelling);

/** Reads text only if it is a number as weir prints one, -?(0|[1-9][0-9]*)(\.[0-9]+)?, and gives
 *  what weir_value_number() would. It is for finding a column's type. */
WEIR_API bool weir_value_read_plain_number(const char *text, size_t size, weir_value *value);

/** Likewise for an ISO 8601 date or timestamp. */
WEIR_API bool weir_value_read_iso_time(const char *text, size_t size, weir_value *value);

typedef struct weir_digit_count {
    int whole;   /* before the point */
    int written; /* after it */
    int needed;  /* after it, without trailing zeros; negative for 1200 */
} weir_digit_count;

/** Counts the digits of an integer or a decimal. */
WEIR_API weir_digit_count weir_value_digits(const weir_value *number);

/** Gives the double that is nearest to a number, and returns whether that prints back as an equal
 *  number. */
WEIR_API bool weir_value_to_double(const weir_value *value, double *real);

/** Widens a float by way of its shortest digits, so that 0.1F becomes 0.1. */
WEIR_API double weir_float_widen(float single);

/** Orders two numbers of any types by value, two dates or timestamps by time, and text by bytes.
 *  Returns false if the two cannot be compared. */
WEIR_API bool weir_value_compare(const weir_value *a, const weir_value *b, int *order);

typedef enum weir_operation {
    WEIR_ADD,
    WEIR_SUBTRACT,
    WEIR_MULTIPLY,
    WEIR_DIVIDE,    /* exact if the quotient ends, else rounded to 28 significant digits */
    WEIR_REMAINDER, /* with the sign of the divisor */
    WEIR_ROUND,     /* to `b` decimals, halves away from zero */
} weir_operation;

/** Exact arithmetic on integers and decimals. Two integers give an integer where one can hold the
 *  result. `scratch` is as for weir_value_convert(), and must not hold an operand's bytes. */
WEIR_API weir_status weir_value_compute(weir_operation operation, const weir_value *a,
                                        const weir_value *b, weir_value *result,
                                        weir_buffer *scratch, weir_error *error);

#ifdef __cplusplus
}
#endif

#endif
