/* A lookup in a table that has spilled, and has few records for each key. Searching it for each
 * record in turn would read the disk at random, so the step holds the records, and the flow keeps
 * them until it has their matches.
 *
 * 1. `absorb` sorts each record's key and position, a probe, by the key's hash.
 * 2. `combine` takes probes in that order, which is the table's, and sorts the entries that it
 * finds by position. A key that many records share costs no more than any other.
 * 3. `revisit` gets the records back, and joins them to the entries at their positions.
 *
 * The lock lets one worker at a time read a sorter, and guards what follows it. Blocks come to
 * `revisit` nearly in order, so a worker may read matches that are another's. Those wait in the
 * list, which holds little more than the matches of the blocks in flight. */
#include "lookup.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { NUMBER_SIZE = 8, HASH_SIZE = 4, CHUNK_SIZE = 64 << 10, PROBES_SIZE = 256 << 10 };
enum { MOST_COPIED = 16 << 10 };

/* The sorter's key for a match is its tag: the record's position, and then these two bits. The
 * first puts the match of the record's own key before that of its twin. */
enum { IS_TWIN = 2, HAS_FURTHER = 1, TAG_BITS = 2, TAG_SIZE = 7 };

/* Matches as the sorter gave them. */
typedef struct chunk {
    struct chunk *next;
    size_t size, untaken; /* bytes */
    uint64_t last;        /* position */
    char bytes[];
} chunk;

typedef struct weir__spilled_join {
    weir_spill *spill;
    weir_sorter *probes, *matches;
    bool is_open;

    pthread_mutex_t lock;
    chunk *chunks;
    uint64_t read_up_to; /* every match before this position has been read */
    weir_error failure;  /* of reading them */
} join;

weir_status weir__spilled_join_create(weir_context *context, join **made)
{
    join *self = *made = calloc(1, sizeof *self);

    if (self == NULL)
        return WEIR_NO_MEMORY;
    self->is_open = true;
    pthread_mutex_init(&self->lock, NULL);

    weir_status status = weir_spill_create(context, &self->spill);
    if (status == WEIR_OK)
        status = weir_sorter_create(context, self->spill, UINT64_MAX, &self->probes);
    if (status == WEIR_OK)
        status = weir_sorter_create(context, self->spill, UINT64_MAX, &self->matches);
    return status;
}

void weir__spilled_join_destroy(join *self)
{
    if (self == NULL)
        return;
    for (chunk *each = self->chunks, *next; each != NULL; each = next) {
        next = each->next;
        free(each);
    }
    weir_sorter_destroy(self->probes);
    weir_sorter_destroy(self->matches);
    weir_spill_destroy(self->spill);
    pthread_mutex_destroy(&self->lock);
    free(self);
}

bool weir__spilled_join_is_open(const join *self)
{
    return self->is_open;
}

/* All of a join's records are of one rank, so a tag needs no room for that. */
static uint64_t within_rank(uint64_t position)
{
    return position & ((UINT64_C(1) << WEIR_POSITION_RANK_SHIFT) - 1);
}

static uint64_t position_of(const weir_entry *match)
{
    char number[NUMBER_SIZE] = {0};

    memcpy(number + NUMBER_SIZE - TAG_SIZE, match->key, TAG_SIZE);
    return weir_sorter_get_number(number) >> TAG_BITS;
}

/* A probe's data is the key and then the tag for its match. */
static weir_status add_probe(weir_context *context, weir__lookup_worker *own, weir_buffer *key,
                             uint64_t position, bool is_twin)
{
    char *end = weir_buffer_reserve(key, NUMBER_SIZE), hash[NUMBER_SIZE];

    if (end == NULL)
        return WEIR_NO_MEMORY;
    weir_sorter_put_number(end, (within_rank(position) << TAG_BITS | (is_twin ? IS_TWIN : 0))
                                    << 8 * (NUMBER_SIZE - TAG_SIZE));
    weir_sorter_put_number(hash, (uint64_t)weir__table_key_of(key->data, key->size).hash << 32);
    return weir_sorter_add(own->probes, hash, HASH_SIZE, key->data, key->size + TAG_SIZE,
                           weir_context_error(context));
}

weir_status weir__lookup_absorb(weir_context *context, void *arg, weir_record **records,
                                const uint64_t *positions, size_t count)
{
    const weir__lookup *self = arg;
    weir__lookup_worker *own = weir_context_worker(context);
    weir_buffer *key = &own->keys, *twin = &own->twin;
    weir_status status = WEIR_OK;

    if (own->probes == NULL && (own->probes = weir_sorter_add_writer(self->join->probes)) == NULL)
        return WEIR_NO_MEMORY;
    for (size_t i = 0; status == WEIR_OK && i < count; i++) {
        key->size = 0;
        weir__lookup_add_key(self, records[i], key);
        if (!weir__lookup_make_twin(self, own, records[i]))
            return WEIR_NO_MEMORY;
        status = add_probe(context, own, key, positions[i], false);
        if (status == WEIR_OK &&
            (twin->size != key->size || memcmp(twin->data, key->data, key->size) != 0))
            status = add_probe(context, own, twin, positions[i], true);
    }
    return status;
}

weir_status weir__lookup_plan(weir_context *context, void *arg, weir_round *round)
{
    const weir__lookup *self = arg;

    (void)context;
    if (self->join != NULL && round->number == 0) {
        self->join->is_open = false;
        round->tasks = round->worker_count;
    }
    return WEIR_OK;
}

static weir_status read_probes(weir_context *context, join *join, weir_buffer *probes)
{
    if (weir_context_stopped(context))
        return WEIR_CANCELLED;
    pthread_mutex_lock(&join->lock);
    weir_status status = weir_sorter_take(context, join->probes, PROBES_SIZE, probes);
    pthread_mutex_unlock(&join->lock);
    return status;
}

/* A match is just the record, if its key has only one. Otherwise it is a copy of the entry, and
 * then of the further records if they are few. Many are worth a read of their own in `revisit`. */
static weir_status copy_match(weir_context *context, const weir__memory_table *table,
                              weir__lookup_worker *own, const char *entry)
{
    weir__matches rest = weir__matches_of(entry);
    bool are_few = rest.end - rest.next <= MOST_COPIED;
    weir_status status = WEIR_OK;

    own->scratch.size = 0;
    weir_buffer_append(&own->scratch, entry, weir__item_size(entry));
    while (are_few && rest.next < rest.end &&
           (status = weir__matches_advance(context, table, &own->cursor, &rest)) == WEIR_OK) {
        const char *item = rest.record - sizeof(uint32_t);
        weir_buffer_append(&own->scratch, item, weir__item_size(item));
    }
    return own->scratch.failed ? WEIR_NO_MEMORY : status;
}

static weir__matches matches_of(const weir_entry *match)
{
    if (!(match->key[TAG_SIZE - 1] & HAS_FURTHER))
        return (weir__matches){.record = match->data};

    weir__matches matches = weir__matches_of(match->data);
    size_t entry_size = weir__item_size(match->data);

    matches.copied = match->size > entry_size ? match->data + entry_size : NULL;
    return matches;
}

static weir_status match(weir_context *context, const weir__lookup *self, weir__lookup_worker *own,
                         const weir_entry *probe)
{
    weir__table_key key = weir__table_key_of(probe->data, probe->size - TAG_SIZE);
    const char *entry = NULL;
    weir_status status =
        weir__memory_table_find(context, &self->store->table, &own->cursor, key, &entry);

    if (status != WEIR_OK || entry == NULL)
        return status;

    weir__matches found = weir__matches_of(entry);
    weir_name data = {found.record, (size_t)(entry + weir__item_size(entry) - found.record)};
    char tag[TAG_SIZE];
    memcpy(tag, key.bytes + key.size, TAG_SIZE);
    if (found.next < found.end) {
        if ((status = copy_match(context, &self->store->table, own, entry)) != WEIR_OK)
            return status;
        tag[TAG_SIZE - 1] |= HAS_FURTHER;
        data = (weir_name){own->scratch.data, own->scratch.size};
    }
    return weir_sorter_add(own->matches, tag, TAG_SIZE, data.text, data.size,
                           weir_context_error(context));
}

/* Each task takes probes until there are no more. */
weir_status weir__lookup_combine(weir_context *context, void *arg, size_t task)
{
    const weir__lookup *self = arg;
    weir__lookup_worker *own = weir_context_worker(context);
    weir_status status;

    (void)task;
    if (own->matches == NULL &&
        (own->matches = weir_sorter_add_writer(self->join->matches)) == NULL)
        return WEIR_NO_MEMORY;
    do {
        status = read_probes(context, self->join, &own->keys);

        weir_entries probes = {own->keys.data, own->keys.size};
        for (weir_entry probe; status == WEIR_OK && weir_entries_next(&probes, &probe);)
            status = match(context, self, own, &probe);
    } while (status == WEIR_OK && own->keys.size > 0);
    return status;
}

static weir_status read_chunk(weir_context *context, join *join)
{
    weir_entries matches;
    weir_status status = weir_sorter_read(context, join->matches, CHUNK_SIZE, &matches);

    if (status != WEIR_OK || matches.size == 0) {
        join->read_up_to = UINT64_MAX;
        return status;
    }

    chunk *added = malloc(sizeof *added + matches.size), **end = &join->chunks;
    if (added == NULL)
        return WEIR_NO_MEMORY;
    *added = (chunk){.size = matches.size, .untaken = matches.size};
    memcpy(added->bytes, matches.bytes, matches.size);
    for (weir_entry entry; weir_entries_next(&matches, &entry);)
        added->last = join->read_up_to = position_of(&entry);
    while (*end != NULL)
        end = &(*end)->next;
    *end = added;
    return WEIR_OK;
}

/* Copies the chunk's matches at positions from `first` to `last`. */
static void take_from_chunk(chunk *chunk, uint64_t first, uint64_t last, weir_buffer *into)
{
    weir_entries rest = {chunk->bytes, chunk->size};
    const char *start = rest.bytes, *end = start;

    for (weir_entry entry; weir_entries_next(&rest, &entry) && position_of(&entry) <= last;) {
        end = rest.bytes;
        if (position_of(&entry) < first)
            start = end;
    }
    weir_buffer_append(into, start, (size_t)(end - start));
    chunk->untaken -= (size_t)(end - start);
}

/* After a failure the matches are incomplete, so no other worker may go on with them. */
static weir_status take_matches(weir_context *context, join *join, uint64_t first, uint64_t last,
                                weir_buffer *into)
{
    weir_error *error = weir_context_error(context);
    weir_status status = WEIR_OK;

    into->size = 0;
    pthread_mutex_lock(&join->lock);
    while (join->failure.status == WEIR_OK && join->read_up_to <= last)
        if ((status = read_chunk(context, join)) != WEIR_OK)
            weir_error_set(&join->failure, status, "%s",
                           error->status == status ? error->message : weir_status_text(status));
    if ((status = join->failure.status) != WEIR_OK)
        *error = join->failure;
    for (chunk **link = &join->chunks, *each; (each = *link) != NULL;) {
        if (each->last >= first)
            take_from_chunk(each, first, last, into);
        if (each->untaken > 0) {
            link = &each->next;
        } else {
            *link = each->next;
            free(each);
        }
    }
    pthread_mutex_unlock(&join->lock);
    return into->failed ? WEIR_NO_MEMORY : status;
}

weir_status weir__lookup_revisit(weir_context *context, void *arg, weir_record **records,
                                 const uint64_t *positions, size_t count)
{
    weir__lookup *self = arg;
    weir__lookup_worker *own = weir_context_worker(context);

    if (count == 0)
        return WEIR_OK;

    weir_status status = take_matches(context, self->join, within_rank(positions[0]),
                                      within_rank(positions[count - 1]), &own->keys);
    weir_entries matches = {own->keys.data, own->keys.size};
    weir_entry next;
    bool has_next = weir_entries_next(&matches, &next);

    for (size_t i = 0; status == WEIR_OK && i < count; i++) {
        weir__matches found = {0};
        for (; has_next && position_of(&next) == within_rank(positions[i]);
             has_next = weir_entries_next(&matches, &next))
            found = found.record != NULL ? found : matches_of(&next);
        status = weir__lookup_apply(context, self, records[i], found);
    }
    return status;
}
