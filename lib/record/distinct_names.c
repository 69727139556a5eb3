/* Making names fit to be columns, which must be distinct. */
#include <stdlib.h>
#include <string.h>
#include <weir/header.h>
#include <xxhash.h>

enum { ADDED_ROOM = 64 }; /* "column_", two numbers and an underscore */

typedef struct {
    const weir_name *name;
    size_t uses; /* the last number that was tried after it */
} entry;

typedef struct {
    entry *entries;
    size_t size;
} name_set;

/* The name's entry, which is made for it if it has none. */
static entry *enter(const name_set *set, const weir_name *name)
{
    for (size_t slot = XXH3_64bits(name->text, name->size);; slot++) {
        entry *found = &set->entries[slot % set->size];
        if (found->name == NULL)
            *found = (entry){name, 1};
        if (found->name->size == name->size &&
            (name->size == 0 || memcmp(found->name->text, name->text, name->size) == 0))
            return found;
    }
}

static void make_distinct(const name_set *set, weir_name *name, weir_buffer *storage)
{
    entry *first = enter(set, name);
    size_t start = storage->size, size = name->size;

    if (first->name == name)
        return;
    memcpy(storage->data + start, size > 0 ? name->text : "", size);
    do {
        storage->size = start + size;
        weir_buffer_printf(storage, "_%zu", ++first->uses);
        *name = (weir_name){storage->data + start, storage->size - start};
    } while (enter(set, name)->name != name);
}

weir_status weir_header_names(weir_name *names, size_t count, bool tidy, weir_buffer *storage)
{
    name_set set = {.size = 2 * count + 1};
    size_t room = 0;

    /* All the room is taken at once, so that new names never move. */
    for (size_t i = 0; i < count; i++)
        room += names[i].size + ADDED_ROOM;
    storage->size = 0;
    if (weir_buffer_reserve(storage, room) == NULL ||
        (set.entries = calloc(set.size, sizeof *set.entries)) == NULL)
        return WEIR_NO_MEMORY;

    /* Names as they were given have the first claim. */
    for (size_t i = 0; i < count; i++) {
        if (tidy)
            weir_text_trim(&names[i].text, &names[i].size);
        if (!tidy || names[i].size > 0)
            enter(&set, &names[i]);
    }
    for (size_t i = 0; i < count; i++) {
        if (tidy && names[i].size == 0) {
            size_t start = storage->size;
            weir_buffer_printf(storage, "column_%zu", i + 1);
            names[i] = (weir_name){storage->data + start, storage->size - start};
        }
        make_distinct(&set, &names[i], storage);
    }
    free(set.entries);
    return WEIR_OK;
}
