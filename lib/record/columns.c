/* Lists are never changed or removed once they are in a bucket, and each is published by a release
 * store of the bucket's head. So a lookup needs no lock, and only additions take the mutex. */
#include "columns.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { BUCKETS = 4096, CATALOG_BYTES = 8 << 20 };

/* The names, the indexes' slots and the names' bytes follow it in one allocation. */
typedef struct column_list {
    weir_columns columns;
    weir__name_index index, loose;
    uint64_t hash;
    struct column_list *next_in_bucket;
    _Atomic(const weir_columns *) wider;
    size_t room;          /* for names, if it was made to be extended; else 0 */
    atomic_bool extended; /* another list has taken the place after its last name */
} column_list;

struct weir__catalog {
    pthread_mutex_t adding;
    size_t bytes;
    _Atomic(column_list *) buckets[BUCKETS];
};

static column_list empty_list;
const weir_columns *const weir__no_columns = &empty_list.columns;

/* Ids are unique in the process, so a weir_column may be used in one run after another. */
static uint32_t new_id(void)
{
    static atomic_uint_least32_t last;
    uint32_t id = 0;

    while (id == 0)
        id = atomic_fetch_add_explicit(&last, 1, memory_order_relaxed) + 1;
    return id;
}

size_t weir__columns_size(const weir_name *names, size_t count)
{
    size_t size =
        sizeof(column_list) +
        (weir__name_index_slots(count) + weir__loose_index_slots(count)) * sizeof(uint32_t);

    for (size_t i = 0; i < count; i++)
        size += sizeof(weir_name) + names[i].size + 1;
    return size;
}

const weir_columns *weir__columns_place(void *memory, const weir_name *names, size_t count)
{
    column_list *list = memory;
    weir_name *copies = (weir_name *)(list + 1);
    weir__name_index index = {(uint32_t *)(copies + count), weir__name_index_slots(count)};
    weir__name_index loose = {index.slots + index.slot_count, weir__loose_index_slots(count)};
    char *bytes = (char *)(loose.slots + loose.slot_count);

    memset(index.slots, 0, (index.slot_count + loose.slot_count) * sizeof *index.slots);
    for (size_t i = 0; i < count; i++) {
        copies[i] = (weir_name){bytes, names[i].size};
        if (names[i].size > 0)
            bytes = mempcpy(bytes, names[i].text, names[i].size);
        *bytes++ = '\0';
        weir__name_index_add(&index, copies, i);
        if (loose.slot_count > 0)
            weir__loose_index_add(&loose, copies[i].text, i);
    }
    *list =
        (column_list){.columns = {.names = copies, .count = count}, .index = index, .loose = loose};
    return &list->columns;
}

weir__catalog *weir__catalog_create(void)
{
    weir__catalog *catalog = calloc(1, sizeof *catalog);

    if (catalog != NULL)
        pthread_mutex_init(&catalog->adding, NULL);
    return catalog;
}

void weir__catalog_destroy(weir__catalog *catalog)
{
    if (catalog == NULL)
        return;
    for (size_t i = 0; i < BUCKETS; i++) {
        for (column_list *list = catalog->buckets[i], *next; list != NULL; list = next) {
            next = list->next_in_bucket;
            free(list);
        }
    }
    pthread_mutex_destroy(&catalog->adding);
    free(catalog);
}

bool weir__columns_have(const weir_columns *columns, const weir_name *names, size_t count)
{
    if (columns->count != count)
        return false;
    for (size_t i = 0; i < count; i++)
        if (!weir__name_equal(columns->names[i], names[i]))
            return false;
    return true;
}

static column_list *look_up(weir__catalog *catalog, uint64_t hash, const weir_name *names,
                            size_t count)
{
    /* Acquire pairs with the release in add(), and makes the whole chain readable. */
    column_list *list =
        atomic_load_explicit(&catalog->buckets[hash % BUCKETS], memory_order_acquire);

    while (list != NULL &&
           !(list->hash == hash && weir__columns_have(&list->columns, names, count)))
        list = list->next_in_bucket;
    return list;
}

static column_list *add(weir__catalog *catalog, uint64_t hash, const weir_name *names, size_t count)
{
    size_t size = weir__columns_size(names, count);
    column_list *list = malloc(size);

    if (list == NULL)
        return NULL;
    weir__columns_place(list, names, count);
    list->columns.id = new_id();
    list->hash = hash;
    list->next_in_bucket = catalog->buckets[hash % BUCKETS];
    catalog->bytes += size;
    atomic_store_explicit(&catalog->buckets[hash % BUCKETS], list, memory_order_release);
    return list;
}

const weir_columns *weir__catalog_list(weir__catalog *catalog, const weir_name *names, size_t count,
                                       bool lasting)
{
    uint64_t hash = 0;

    for (size_t i = 0; i < count; i++)
        hash = weir__name_hash(names[i], hash);

    column_list *list = look_up(catalog, hash, names, count);
    if (list == NULL) {
        pthread_mutex_lock(&catalog->adding);
        list = look_up(catalog, hash, names, count);
        if (list == NULL && (lasting || catalog->bytes < CATALOG_BYTES))
            list = add(catalog, hash, names, count);
        pthread_mutex_unlock(&catalog->adding);
    }
    return list == NULL ? NULL : &list->columns;
}

ptrdiff_t weir__columns_find_exactly(const weir_columns *columns, weir_name name)
{
    return weir__name_index_find(&((const column_list *)columns)->index, columns->names,
                                 columns->count, name);
}

ptrdiff_t weir_columns_find(const weir_columns *columns, const char *name)
{
    ptrdiff_t found = weir__columns_find_exactly(columns, (weir_name){name, strlen(name)});

    if (found >= 0)
        return found;
    return weir__loose_find(
        &((const column_list *)columns)->loose,
        (weir__name_array){columns->names, sizeof *columns->names, columns->count}, name);
}

static void index_name(column_list *list, size_t position)
{
    weir__name_index_add(&list->index, list->columns.names, position);
    if (list->loose.slot_count > 0)
        weir__loose_index_add(&list->loose, list->columns.names[position].text, position);
}

/* Gives the list names and indexes of its own, with room for as many again. */
static bool make_room(column_list *list, weir__arena *arena)
{
    size_t count = list->columns.count, room = 2 * count + 1;
    size_t exact = weir__name_index_slots(room), loose = weir__loose_index_slots(room);
    weir_name *names =
        weir__arena_take(arena, room * sizeof *names + (exact + loose) * sizeof(uint32_t));

    if (names == NULL)
        return false;
    uint32_t *slots = memset(names + room, 0, (exact + loose) * sizeof *slots);
    for (size_t i = 0; i < count; i++)
        names[i] = list->columns.names[i];
    list->columns.names = names;
    list->index = (weir__name_index){slots, exact};
    list->loose = (weir__name_index){slots + exact, loose};
    list->room = room;
    for (size_t i = 0; i < count; i++)
        index_name(list, i);
    return true;
}

/* The first to extend a list writes past its end, where no holder of that list or a shorter one
 * looks. Whoever holds the new list got it, and so those writes, along with a record. */
const weir_columns *weir__columns_extend(const weir_columns *columns, const char *name,
                                         weir__arena *arena)
{
    column_list *old = (column_list *)columns;
    size_t size = strlen(name);
    column_list *list = weir__arena_take(arena, sizeof *list + size + 1);

    if (list == NULL)
        return NULL;
    *list = (column_list){.columns = {.names = columns->names, .count = columns->count},
                          .index = old->index,
                          .loose = old->loose,
                          .room = old->room};
    if ((old->room <= columns->count || atomic_exchange(&old->extended, true)) &&
        !make_room(list, arena))
        return NULL;
    ((weir_name *)list->columns.names)[columns->count] =
        (weir_name){memcpy(list + 1, name, size + 1), size};
    index_name(list, list->columns.count++);
    return &list->columns;
}

const weir_columns *weir__columns_recall_wider(const weir_columns *columns, const char *name)
{
    /* Acquire pairs with the release in weir__columns_remember_wider(). */
    const weir_columns *wider =
        atomic_load_explicit(&((column_list *)columns)->wider, memory_order_acquire);

    return wider != NULL && strcmp(wider->names[columns->count].text, name) == 0 ? wider : NULL;
}

void weir__columns_remember_wider(const weir_columns *columns, const weir_columns *wider)
{
    if (columns->id != 0 && wider->id != 0)
        atomic_store_explicit(&((column_list *)columns)->wider, wider, memory_order_release);
}
