/* Comparing every value of a table in both databases.
 *
 * Both are read again, at the same time and in whatever order they like. Each value is hashed by
 * its worth, so that 1.50 equals 1.5, and the hashes are summed for each column and for whole rows.
 * Each side's task has its own connection and sums, which are read once it has been waited for. */
#include "copy.h"
#include "scan.h"

#include <math.h>
#include <stdlib.h>
#include <weir/nested.h>
#include <xxhash.h>

typedef struct digest {
    weir_task task;
    const weir__copy_table *table;
    weir__connection *connection;
    const char *select;
    uint64_t *sums; /* for each column, and then for rows */
    weir_db_result result;
    bool lacks_memory;
} digest;

static uint64_t hash_pair(weir_value_type type, uint64_t first, uint64_t second)
{
    return XXH3_64bits_withSeed((uint64_t[]){first, second}, 2 * sizeof first, type);
}

/* With `trims`, zeros at the end of a fraction do not count. */
static uint64_t hash_text(const weir_value *value, bool trims)
{
    char room[WEIR_VALUE_ROOM];
    size_t size = value->size;
    const char *text =
        value->type == WEIR_BYTES ? value->text : weir_value_print(value, room, &size);

    if (trims && size > 0 && memchr(text, '.', size) != NULL) {
        while (text[size - 1] == '0')
            size--;
        size -= text[size - 1] == '.';
    }
    return XXH3_64bits_withSeed(text, size, WEIR_TEXT);
}

static uint64_t hash_number(weir_value value)
{
    double real = value.real;
    uint64_t bits;

    if (value.type == WEIR_BOOLEAN)
        value = weir_value_integer(value.integer);
    if (value.type == WEIR_TEXT && !weir_value_read_plain_number(value.text, value.size, &value))
        return hash_text(&value, false);
    if (value.type != WEIR_INTEGER && value.type != WEIR_DECIMAL && value.type != WEIR_FLOAT)
        return hash_text(&value, false);
    if (value.type != WEIR_FLOAT && !weir_value_to_double(&value, &real))
        return hash_text(&value, true);
    real = isnan(real) ? NAN : real == 0 ? 0 : real;
    memcpy(&bits, &real, sizeof bits);
    return hash_pair(WEIR_FLOAT, bits, 0);
}

static uint64_t hash_time(weir_value value)
{
    if (value.type == WEIR_TEXT && !weir_value_read_iso_time(value.text, value.size, &value))
        return hash_text(&value, true);
    if (value.type == WEIR_DATE)
        return hash_pair(WEIR_TIMESTAMP, (uint64_t)(value.integer * WEIR_DAY_SECONDS), 0);
    return value.type == WEIR_TIMESTAMP
               ? hash_pair(WEIR_TIMESTAMP, (uint64_t)value.integer, value.size)
               : hash_text(&value, false);
}

/* A database that parses JSON keeps neither its spaces nor the order of an object's members. */
static uint64_t hash_json(digest *self, const weir_value *value)
{
    char opening = weir_nested_opening(value);
    uint64_t hash = (uint64_t)opening, name = 0;
    weir_buffer scratch = {0};
    weir_value part;

    if (opening == 0)
        return hash_pair(WEIR_JSON, value->type == WEIR_TEXT,
                         value->type == WEIR_TEXT ? hash_text(value, false) : hash_number(*value));
    for (size_t at = 0, count = 0; weir_nested_next(value, &at, &part, &scratch); count++) {
        uint64_t own = hash_json(self, &part);

        if (opening == '[')
            hash = hash_pair(WEIR_JSON, hash, own);
        else if (count % 2 == 0)
            name = own;
        else
            hash += hash_pair(WEIR_JSON, name, own);
    }
    self->lacks_memory |= scratch.failed;
    weir_buffer_free(&scratch);
    return hash;
}

/* In brackets, a lone string or number is read like any element. */
static uint64_t hash_document(digest *self, const weir_value *value)
{
    char room[WEIR_VALUE_ROOM];
    size_t size;
    const char *text = weir_value_print(value, room, &size);
    weir_buffer list = {0};
    weir_value nested;

    weir_buffer_append(&list, "[", 1);
    weir_buffer_append(&list, text, size);
    weir_buffer_append(&list, "]", 1);
    self->lacks_memory |= list.failed;

    uint64_t hash =
        !list.failed && weir_nested_read(list.data, list.size, WEIR_NESTED_DEPTH, &nested)
            ? hash_json(self, &nested)
            : hash_text(value, false);
    weir_buffer_free(&list);
    return hash;
}

static uint64_t hash_value(digest *self, size_t place, const weir_value *value)
{
    const weir_db_column *type = &self->table->loaded.types[place];
    const weir__copy_column *column = self->table->carried[place];

    if (value->type == WEIR_NULL)
        return 1;
    if (column->is_own)
        return hash_pair(value->type, hash_text(value, false), 0);
    switch (type->type) {
    case WEIR_INTEGER:
    case WEIR_DECIMAL:
    case WEIR_FLOAT:
    case WEIR_BOOLEAN:
        return hash_number(*value);
    case WEIR_DATE:
    case WEIR_TIMESTAMP:
        return hash_time(*value);
    case WEIR_JSON:
        return type->traits & WEIR_DB_PARSED ? hash_document(self, value) : hash_text(value, false);
    case WEIR_NULL:
        return column->declared.kind == WEIR_KIND_TIME ? hash_text(value, true)
                                                       : hash_number(*value);
    default:
        return hash_text(value, false);
    }
}

static void sum_table(void *arg)
{
    digest *self = arg;
    size_t width = self->table->loaded.count;
    weir__scan scan;
    bool end = false;

    self->result = weir__scan_open(&scan, self->connection, self->select);
    while (self->result == WEIR_DB_OK &&
           (self->result = weir__scan_fetch(&scan, &end)) == WEIR_DB_OK && !end) {
        uint64_t row = 0;

        for (size_t i = 0; i < width; i++) {
            uint64_t hash = hash_value(self, i, &scan.row[i]);
            self->sums[i] += hash;
            row = hash_pair(WEIR_NULL, row, hash);
        }
        self->sums[width] += row;
    }
    weir__scan_close(&scan);
    if (self->lacks_memory)
        self->result = weir_db_no_memory(self->connection->link);
}

static void prepare(digest *self, weir__side *side, const weir__copy_table *table)
{
    *self =
        (digest){.task = {.run = sum_table, .arg = self},
                 .table = table,
                 .connection = side->connection,
                 .select = weir__side_take(side),
                 .sums = weir__copy_alloc(side->copy, table->loaded.count + 1, sizeof *self->sums)};
}

void weir__verify_table(weir__copy_job *copy, const weir__copy_table *table)
{
    size_t width = table->loaded.count;
    digest source, target;

    WEIR__WRITE(&copy->source, "SELECT %c FROM %s%t", &table->read, table->only, &table->name);
    WEIR__WRITE(&copy->target, "SELECT %c", &table->loaded);
    weir__write_copied_rows(copy, table);
    prepare(&source, &copy->source, table);
    prepare(&target, &copy->target, table);
    if (copy->status != WEIR_OK)
        return;
    weir_tasks_start(copy->tasks, &source.task);
    weir_tasks_start(copy->tasks, &target.task);
    weir_tasks_wait(copy->tasks, &source.task);
    weir_tasks_wait(copy->tasks, &target.task);
    weir__side_check(&copy->source, source.connection, source.result);
    weir__side_check(&copy->target, target.connection, target.result);

    for (size_t i = 0; i < width; i++)
        if (source.sums[i] != target.sums[i])
            weir__copy_fail(copy, "verify: column \"%s\" would have other values in the target",
                            table->read.names[i]);
    if (source.sums[width] != target.sums[width])
        weir__copy_fail(copy, "verify: its values would be in other rows in the target");
}
