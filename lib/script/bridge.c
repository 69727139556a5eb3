#include "bridge.h"

#include "record/blocks/block.h"
#include "record/blocks/columns.h"
#include "tree.h"

#include <string.h>

static const weir_node *weir__params(const weir_context *context)
{
    return weir_context_settings(context)->params;
}

static size_t weir__max_depth(const weir_context *context)
{
    return weir_context_settings(context)->max_depth;
}

static size_t weir__max_columns(const weir_context *context)
{
    return weir_context_settings(context)->max_columns;
}

static void weir__read_number(const char *text, size_t size, weir_value *value)
{
    *value = weir_value_number(text, size);
}

static weir_status weir__store(weir_record *record, weir_column *column, const weir_value *value)
{
    return weir_record_set_copy(record, column, *value);
}

/* Gives a record the columns and values of a held one. */
static weir_status weir__assign(weir_record *record, const weir_record *held)
{
    const weir_columns *columns = held->columns;

    if (columns->id == 0)
        columns = weir_record_columns(record, columns->names, columns->count);
    if (columns == NULL)
        return WEIR_NO_MEMORY;
    weir_status status = weir_record_reshape(record, columns, NULL);
    for (size_t i = 0; status == WEIR_OK && i < columns->count; i++) {
        record->values[i] = held->values[i];
        status = weir_record_adopt(record, &record->values[i]);
    }
    return status;
}

/* Makes a copy stand for a held record in a rejection, which then shows its values in place of
 * another's text. Returns false if it came from another file, which a record cannot name. */
static bool weir__take_origin(weir_record *copy, const weir__held *held)
{
    weir__record *whole = weir__record_of(copy);
    bool same_file = weir_record_origin(copy).file == held->file;

    whole->raw = NULL;
    whole->raw_size = 0;
    if (same_file)
        whole->line = held->line;
    return same_file;
}

/* A held record is not one from weir_record_keep(), because Lua must own the memory: then it counts
 * against the script's limit, sets the collector's pace, and needs no finalizer. */
static size_t weir__held_size(const weir_record *record)
{
    const weir_columns *columns = record->columns;
    size_t size = sizeof(weir__held) + columns->count * sizeof(weir_value);

    if (columns->id == 0)
        size += weir__columns_size(columns->names, columns->count);
    for (size_t i = 0; i < columns->count; i++)
        if (weir_value_has_bytes(&record->values[i]))
            size += record->values[i].size;
    return size;
}

static void weir__hold(const weir_record *record, weir__held *held)
{
    const weir_columns *columns = record->columns;
    weir_origin origin = weir_record_origin(record);
    weir_value *values = (weir_value *)(held + 1);
    char *end = (char *)(values + columns->count);

    if (columns->id == 0) {
        columns = weir__columns_place(end, columns->names, columns->count);
        end += weir__columns_size(columns->names, columns->count);
    }
    *held = (weir__held){{columns, values}, origin.file, origin.line};
    for (size_t i = 0; i < columns->count; i++) {
        values[i] = record->values[i];
        if (weir_value_has_bytes(&values[i]) && values[i].size > 0) {
            values[i].text = memcpy(end, values[i].text, values[i].size);
            end += values[i].size;
        }
    }
}

#define ADDRESS(result, name, ...) name,
const weir__bridge weir__bridge_functions = {WEIR__BRIDGE(ADDRESS)};

#define QUOTE(...) #__VA_ARGS__
#define TEXT_OF(...) QUOTE(__VA_ARGS__)
#define DECLARATION(result, name, ...) #result " (*" #name ")(" #__VA_ARGS__ ");"
const char weir__bridge_declarations[] = TEXT_OF(WEIR__CODE WEIR__CALL WEIR__HELD) //
    "typedef struct {" WEIR__BRIDGE(DECLARATION) "} weir__bridge;";
