/* In weir_progress an id is `NAME:KINDHEX `: a hash of its table and column, so that a changed job
 * finds it too; i, t or b for an integer, text or bytes; and those bytes, or the digits, in hex. */
#include "last_id.h"

#include "sql/common/fingerprint.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct label {
    char text[sizeof "0123456789abcdef:"];
} label;

static label label_of(const weir__last_id *id)
{
    label made;

    snprintf(made.text, sizeof made.text, "%016" PRIx64 ":",
             weir__hash_text(weir__hash_text(0, id->table.name), id->column));
    return made;
}

bool weir__last_id_set(weir__last_id *id, const weir_value *value)
{
    char room[WEIR_VALUE_ROOM];
    size_t size;

    if (value->type == WEIR_NULL || value->type == WEIR_INTEGER) {
        id->value = *value;
        return true;
    }
    const char *text = weir_value_print(value, room, &size);
    id->bytes.size = 0;
    weir_buffer_append(&id->bytes, text, size);
    id->value = weir_db_value(value->type == WEIR_BYTES ? WEIR_BYTES : WEIR_TEXT, id->bytes.data,
                              id->bytes.size);
    return !id->bytes.failed;
}

void weir__last_ids_clear(weir__last_ids *ids, uint64_t set)
{
    for (size_t i = 0; i < ids->count; i++) {
        if (set >> i & 1U)
            ids->items[i].value = (weir_value){0};
    }
}

void weir__last_ids_write(const weir__last_ids *ids, weir_buffer *memory)
{
    memory->size = 0;
    for (size_t i = 0; i < ids->count; i++) {
        const weir_value *value = &ids->items[i].value;
        char room[WEIR_VALUE_ROOM];
        size_t size;

        if (value->type == WEIR_NULL)
            continue;
        const char *text = weir_value_print(value, room, &size);
        weir_buffer_printf(memory, "%s%c", label_of(&ids->items[i]).text,
                           value->type == WEIR_INTEGER ? 'i'
                           : value->type == WEIR_TEXT  ? 't'
                                                       : 'b');
        for (size_t at = 0; at < size; at++)
            weir_buffer_printf(memory, "%02x", (unsigned char)text[at]);
        weir_buffer_printf(memory, " ");
    }
}

static bool read_id(weir__last_id *id, const char *text)
{
    weir_value_type type = *text == 'i' ? WEIR_INTEGER : *text == 't' ? WEIR_TEXT : WEIR_BYTES;
    size_t size = *text == '\0' ? 0 : strcspn(text + 1, " ") / 2;

    id->bytes.size = 0;
    char *bytes = weir_buffer_reserve(&id->bytes, size + 1);
    if (bytes == NULL)
        return false;
    for (size_t i = 0; i < size; i++)
        bytes[i] = (char)strtoul((char[]){text[1 + 2 * i], text[2 + 2 * i], '\0'}, NULL, 16);
    id->value = weir_db_value(type, bytes, size);
    return true;
}

bool weir__last_ids_read(weir__last_ids *ids, const weir_buffer *memory)
{
    weir__last_ids_clear(ids, UINT64_MAX);
    for (size_t i = 0; i < ids->count && memory->size > 0; i++) {
        label wanted = label_of(&ids->items[i]);
        const char *found = strstr(memory->data, wanted.text);
        if (found != NULL && !read_id(&ids->items[i], found + strlen(wanted.text)))
            return false;
    }
    return true;
}

void weir__last_ids_free(weir__last_ids *ids)
{
    for (size_t i = 0; i < ids->count; i++)
        weir_buffer_free(&ids->items[i].bytes);
}
