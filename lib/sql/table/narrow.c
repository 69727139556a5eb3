/* Narrowing a new table's types: see narrow.h. The sizes here are in bytes, as InnoDB counts
 * them. */
#include "narrow.h"

#include <stdatomic.h>
#include <stdio.h>
#include <weir/ranks.h>

enum {
    MOST_INLINE = 40, /* a longer value can move out of the row, so it counts as this long */
    ROW_HEADER = 25,
    KEY_CHARACTERS = 768,
    NUMBER_CHARACTERS = 8, /* what a number takes of those */
    LONGEST_CHARACTER = 4,
    INT_DIGITS = 9,
};

/* Each step is taken only if those before it are not enough. */
typedef enum step { USUAL, SHORT_TEXT, SHORT_NUMBERS, ASCII_TEXT } step;

typedef struct plan {
    step step;
    uint32_t least_length; /* of a column of text */
} plan;

bool weir__table_may_be_too_wide(const weir__table_target *self, size_t column_count)
{
    size_t limit = self->address.driver->dialect->max_row_size;
    size_t key = (size_t)KEY_CHARACTERS * LONGEST_CHARACTER;

    return self->is_new && limit != 0 &&
           ROW_HEADER + key + column_count * (MOST_INLINE + 2) > limit;
}

weir_status weir__table_start_measures(weir__table_target *self)
{
    size_t count = self->address.driver->dialect->max_columns;

    if (!weir__table_may_be_too_wide(self, count))
        return WEIR_OK;
    self->survey.measures = weir_pool_alloc(&self->pool, count, sizeof *self->survey.measures);
    for (size_t i = 0; i < count && self->survey.measures != NULL; i++)
        self->survey.measures[i] = (weir__text_measure){0};
    return self->survey.measures == NULL ? WEIR_NO_MEMORY : WEIR_OK;
}

static void widen(weir__text_measure *measure, uint32_t length, bool is_beyond_ascii)
{
    uint32_t old = measure->length;

    while (old < length && !atomic_compare_exchange_weak(&measure->length, &old, length))
        continue;
    if (is_beyond_ascii)
        measure->is_beyond_ascii = true;
}

static void measure_column(weir__text_measure *measure, const weir_rows *rows, size_t ordinal)
{
    uint32_t longest = 0;
    unsigned bits = 0;

    for (size_t row = 0; row < rows->count; row++) {
        char room[WEIR_VALUE_ROOM];
        size_t size;
        const char *text = weir_value_print(&rows->values[row][ordinal], room, &size);
        uint32_t length = 0;

        for (size_t i = 0; i < size && length <= KEY_CHARACTERS; i++) {
            length += (text[i] & 0xC0) != 0x80;
            bits |= (unsigned char)text[i];
        }
        longest = length > longest ? length : longest;
    }
    widen(measure, longest, bits >= 0x80);
}

/* The columns of JSON lines grow as they are met, so a block that looks narrow may belong to a wide
 * table. */
void weir__table_measure(weir__table_target *self, const weir_rows *rows)
{
    size_t count = rows->columns->count;

    if (self->survey.measures == NULL || count > self->address.driver->dialect->max_columns ||
        ((self->schema.settled || self->survey.designed != NULL) &&
         !weir__table_may_be_too_wide(self, count)))
        return;
    for (size_t i = 0; i < count; i++)
        measure_column(&self->survey.measures[i], rows, i);
}

weir_status weir__table_join_measures(weir_context *context, weir__table_target *self)
{
    weir__text_measure *measures = self->survey.measures;
    size_t count = self->address.driver->dialect->max_columns;
    const weir_buffer *received;

    if (measures == NULL)
        return WEIR_OK;
    weir_status status = weir_ranks_gather(
        context, &(weir_buffer){.data = (char *)measures, .size = count * sizeof *measures},
        &received);
    for (size_t rank = 0; rank < weir_rank_count(context) && status == WEIR_OK; rank++) {
        const weir__text_measure *theirs = (const weir__text_measure *)received[rank].data;

        for (size_t i = 0; i < count; i++)
            widen(&measures[i], theirs[i].length, theirs[i].is_beyond_ascii);
    }
    return status;
}

static bool is_text(const weir_declaration *declared)
{
    return declared->type == WEIR_TEXT || declared->type == WEIR_NULL ||
           declared->type == WEIR_JSON;
}

static size_t size_of(const weir_declaration *declared, size_t character_size)
{
    size_t text = declared->length * character_size;

    switch (declared->type) {
    case WEIR_INTEGER:
    case WEIR_FLOAT:
        return declared->bits == 0 ? sizeof(int64_t) : declared->bits / 8;
    case WEIR_DECIMAL:
        return (size_t)declared->precision * 4 / INT_DIGITS + 2;
    case WEIR_BOOLEAN:
        return 1;
    case WEIR_DATE:
        return 3;
    case WEIR_TIMESTAMP:
        return 5 + (size_t)(declared->scale + 1) / 2;
    default:
        return 1 + (text == 0 || text > MOST_INLINE ? MOST_INLINE : text);
    }
}

/* A key on the start of unlimited text is stored beside the text. One on a whole column is not. */
static size_t fit_key(const weir__table_target *self, size_t index, plan plan,
                      weir_declaration *declared)
{
    size_t count = self->options.key.count;
    uint32_t share = (uint32_t)(KEY_CHARACTERS / count - (count > 1 ? NUMBER_CHARACTERS : 0));

    if (!is_text(declared) && declared->type != WEIR_BYTES)
        return size_of(declared, LONGEST_CHARACTER);
    if (plan.step > USUAL && is_text(declared) && declared->length == 0 &&
        self->survey.measures[index].length <= share)
        declared->length = share;
    return size_of(declared, LONGEST_CHARACTER) +
           (declared->length == 0 || declared->length > share
                ? KEY_CHARACTERS / count * LONGEST_CHARACTER + 2
                : 0);
}

/* Returns the column's size. `*is_ascii` says that its text takes one byte for each character. */
static size_t fit_column(const weir__table_target *self, size_t index, plan plan,
                         weir_declaration *declared, bool *is_ascii)
{
    const weir__designed_column *column = &self->survey.designed[index];
    const weir__text_measure *measure = &self->survey.measures[index];
    uint32_t length = measure->length > plan.least_length ? measure->length : plan.least_length;

    *declared = column->declared;
    *is_ascii = false;
    if (column->is_key)
        return fit_key(self, index, plan, declared);
    if (declared->name != NULL || declared->kind != WEIR_KIND_PLAIN)
        return size_of(declared, LONGEST_CHARACTER);
    if (plan.step >= SHORT_TEXT && is_text(declared)) {
        size_t character =
            plan.step == ASCII_TEXT && !measure->is_beyond_ascii ? 1 : LONGEST_CHARACTER;
        size_t size = 1 + length * character;

        if (size < size_of(declared, LONGEST_CHARACTER)) {
            declared->length = length;
            *is_ascii = character == 1;
            return size;
        }
    }
    if (plan.step >= SHORT_NUMBERS && column->finding.surveyed &&
        column->finding.whole_digits <= INT_DIGITS) {
        if (declared->type == WEIR_INTEGER)
            declared->bits = 32;
        if (declared->type == WEIR_DECIMAL && declared->precision > INT_DIGITS + declared->scale)
            declared->precision = INT_DIGITS + declared->scale;
    }
    return size_of(declared, LONGEST_CHARACTER);
}

static bool fits(const weir__table_target *self, plan plan)
{
    size_t count = self->survey.designed_count, size = ROW_HEADER + (count + 7) / 8;

    for (size_t i = 0; i < count; i++)
        size += fit_column(self, i, plan, &(weir_declaration){0}, &(bool){false});
    return size < self->address.driver->dialect->max_row_size;
}

/* Chooses the plan that narrows least and still fits. If none fits, it chooses the narrowest, and
 * the server decides. */
static plan choose_plan(const weir__table_target *self)
{
    for (step step = SHORT_TEXT; step <= ASCII_TEXT; step++) {
        for (uint32_t least = MOST_INLINE; least > 0; least--) {
            if (fits(self, (plan){step, least}))
                return (plan){step, least};
        }
    }
    return (plan){ASCII_TEXT, 1};
}

static weir_status follow(weir__table_target *self, plan plan)
{
    for (size_t i = 0; i < self->survey.designed_count; i++) {
        weir_declaration declared;
        bool is_ascii;

        fit_column(self, i, plan, &declared, &is_ascii);
        if (is_ascii) {
            char name[sizeof "VARCHAR(4294967295) COLLATE ascii_bin"];
            int size =
                snprintf(name, sizeof name, "VARCHAR(%u) COLLATE ascii_bin", declared.length);

            declared.name = weir_pool_text(&self->pool, name, (size_t)size);
            if (declared.name == NULL)
                return WEIR_NO_MEMORY;
        }
        self->survey.designed[i].declared = declared;
    }
    return WEIR_OK;
}

weir_status weir__table_narrow(weir_context *context, weir__table_target *self)
{
    weir__connection *connection = self->committer.connection;
    size_t count = self->survey.designed_count;

    if (!weir__table_may_be_too_wide(self, count) || count > connection->dialect->max_columns ||
        fits(self, (plan){USUAL, 0}))
        return WEIR_OK;

    weir_db_result result = weir__execute(connection, connection->dialect->lift_row_size);
    if (result != WEIR_DB_FAILED)
        return weir__connection_status(context, connection, result);
    self->survey.is_narrowed = true;
    weir_context_note(context,
                      "table \"%s\" is too wide for the usual types, so its columns are sized for "
                      "today's values",
                      self->table);
    return follow(self, choose_plan(self));
}
