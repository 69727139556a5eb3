/* What MariaDB's columns do to values. A declared type is followed by COLLATE and its
 * collation, if it has one, and by "not null" if it is that. */
#include "mariadb.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_CHARACTER = 4, FIRST_LONGEST = 0xF0, CLOCK_DIGITS = 6 };
enum { DATE_SIZE = sizeof "0000-00-00" - 1, DATETIME_SIZE = sizeof "0000-00-00 00:00:00" - 1 };

static bool is_one_of(const char *declared, const char *names)
{
    size_t size = strcspn(declared, "( ");

    for (const char *end; (end = strchr(names, ' ')) != NULL; names = end + 1) {
        if ((size_t)(end - names) == size && strncmp(declared, names, size) == 0)
            return true;
    }
    return false;
}

/* The members of an ENUM or SET, as in ('a','it''s','b\\c'). */
typedef struct members {
    const char *next; /* its opening quote; past the last member, anything else */
    /* The catalog shows each character of four bytes as "?". Only a collation that tells those
     * apart can be left to judge them. */
    bool trusts_marks;
} members;

static members members_of(const weir_db_column *column)
{
    const char *collation = strrchr(column->declared, ')');

    return (members){strchr(column->declared, '(') + 1,
                     !strstr(collation, "_general_") &&
                         (!strstr(collation, "_unicode_") || strstr(collation, "_520_"))};
}

static char unescape(char letter)
{
    return letter == 'n' ? '\n' : letter == 'r' ? '\r' : letter == '0' ? '\0' : letter;
}

/* Moves past the next member, and says whether that was `text`. */
static bool pass_member(members *list, weir_name text)
{
    const char *at = list->next + 1;
    size_t size = 0;
    bool same = true;

    for (; *at != '\0' && (*at != '\'' || *++at == '\''); at++) {
        char byte = *at == '\\' && at[1] != '\0' ? unescape(*++at) : *at;
        bool is_marked = byte == '?' && list->trusts_marks && size < text.size &&
                         (unsigned char)text.text[size] >= FIRST_LONGEST;

        same = same && size < text.size && (is_marked || text.text[size] == byte);
        size += is_marked ? LONGEST_CHARACTER : 1;
    }
    list->next = at + (*at == ',');
    return same && size == text.size;
}

static bool find_member(members *list, weir_name text)
{
    while (*list->next == '\'') {
        if (pass_member(list, text))
            return true;
    }
    return false;
}

/* The server would take another letter case, other accents, or a member's place in the list. */
static const char *vet_enum(const weir_db_column *column, weir_name text)
{
    members list = members_of(column);

    return find_member(&list, text) ? NULL : "is not exactly one of the column's members";
}

/* It would also sort the members, and drop repeats. */
static const char *vet_set(const weir_db_column *column, weir_name text)
{
    members list = members_of(column);

    for (size_t at = 0, size; text.size > 0 && at <= text.size; at += size + 1) {
        const char *comma = memchr(text.text + at, ',', text.size - at);

        size = comma == NULL ? text.size - at : (size_t)(comma - text.text) - at;
        if (!find_member(&list, (weir_name){text.text + at, size}))
            return "is not a list of the column's members, in their exact spelling and order";
    }
    return NULL;
}

static const char *vet_char(const weir_db_column *column, weir_name text)
{
    (void)column;
    return text.size > 0 && text.text[text.size - 1] == ' ' ? "would lose its trailing spaces"
                                                            : NULL;
}

static const char *vet_binary(const weir_db_column *column, weir_name text)
{
    return text.size < column->length ? "would be padded with zero bytes" : NULL;
}

static const char *vet_bit(const weir_db_column *column, weir_name text)
{
    (void)column;
    return text.text[0] == '-' ? "is out of range" : NULL;
}

static const char *vet_year(const weir_db_column *column, weir_name text)
{
    (void)column;
    return text.size <= 2 && text.text[0] >= '1' ? "would be given a century" : NULL;
}

/* Bare digits are read from the right, so 1030 is ten and a half minutes. */
static const char *vet_time(const weir_db_column *column, weir_name text)
{
    size_t count = 0;

    (void)column;
    while (count < text.size && isdigit((unsigned char)text.text[count]))
        count++;
    return count == CLOCK_DIGITS || (text.size > 0 && memchr(text.text, ':', text.size))
               ? NULL
               : "is not a time such as 15:04:05";
}

/* A date with a zero for its year, month or day, as the server prints it. */
static bool takes_zeros(const weir_db_column *column, weir_name text)
{
    static const char shape[] = "0000-00-00 00:00:00.000000";

    if (text.size != DATE_SIZE &&
        (column->type == WEIR_DATE || text.size < DATETIME_SIZE || text.size >= sizeof shape))
        return false;
    for (size_t i = 0; i < text.size; i++)
        if (shape[i] == '0' ? !isdigit((unsigned char)text.text[i]) : text.text[i] != shape[i])
            return false;
    return memcmp(text.text, "0000", strlen("0000")) == 0 ||
           memmem(text.text, DATE_SIZE, "-00", strlen("-00"));
}

static const struct {
    const char *names;
    weir_value_type type;
    const char *(*vet)(const weir_db_column *column, weir_name text);
} kinds[] = {
    {"tinyint smallint mediumint int bigint ", WEIR_INTEGER, NULL},
    {"bit ", WEIR_INTEGER, vet_bit},
    {"year ", WEIR_INTEGER, vet_year},
    {"decimal ", WEIR_DECIMAL, NULL},
    {"float double ", WEIR_FLOAT, NULL},
    {"varchar tinytext text mediumtext longtext ", WEIR_TEXT, NULL},
    {"char ", WEIR_TEXT, vet_char},
    {"enum ", WEIR_TEXT, vet_enum},
    {"set ", WEIR_TEXT, vet_set},
    {"varbinary tinyblob blob mediumblob longblob ", WEIR_BYTES, NULL},
    {"geometry point linestring polygon multipoint multilinestring multipolygon "
     "geometrycollection geomcollection vector ",
     WEIR_BYTES, NULL},
    {"json ", WEIR_JSON, NULL},
    {"binary ", WEIR_BYTES, vet_binary},
    {"date ", WEIR_DATE, NULL},
    {"datetime timestamp ", WEIR_TIMESTAMP, NULL},
    {"time ", WEIR_NULL, vet_time},
};

static void read_limits(const char *declared, weir_db_column *column)
{
    const char *open = strchr(declared, '('), *comma = strchr(declared, ',');
    int first = open == NULL ? 0 : (int)strtol(open + 1, NULL, 10);

    if (is_one_of(declared, "char varchar binary varbinary "))
        column->length = (uint32_t)first;
    if (is_one_of(declared, "float double "))
        column->length = declared[0] == 'f' ? sizeof(float) : sizeof(double);
    if (is_one_of(declared, "enum set "))
        column->length = UINT16_MAX * UINT8_MAX; /* so that an index needs no prefix */
    if (is_one_of(declared, "decimal float double ") && comma != NULL)
        column->scale = (int)strtol(comma + 1, NULL, 10);
    if (is_one_of(declared, "time datetime timestamp "))
        column->scale = first;
}

void maria_classify(const char *declared, weir_db_column *column)
{
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        if (is_one_of(declared, kinds[i].names)) {
            column->type = kinds[i].type;
            column->vet = kinds[i].vet;
        }
    }
    read_limits(declared, column);
    if (column->type == WEIR_DATE || column->type == WEIR_TIMESTAMP)
        column->takes = takes_zeros;
    if ((is_one_of(declared, "bigint ") && strstr(declared, "unsigned") != NULL) ||
        strncmp(declared, "bit(64)", strlen("bit(64)")) == 0) {
        column->type = WEIR_DECIMAL; /* half of its numbers are beyond an integer */
        column->scale = 0;
    }
    if (is_one_of(declared, "timestamp "))
        column->traits = WEIR_DB_ZONED | (strstr(declared, "not null") ? WEIR_DB_STAMPS_NULL : 0U);
}
