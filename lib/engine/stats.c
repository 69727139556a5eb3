/*
 * Names are found in a hash trie whose nodes never move or go away, so a look-up takes no lock.
 * A new node is filled in under the mutex, and only then linked in.
 */
#include "failure.h"

#include <stdlib.h>
#include <string.h>

enum { BRANCH_BITS = 2, BRANCHES = 1 << BRANCH_BITS };

typedef struct {
    size_t size;
    char text[];
} entry;

typedef struct node {
    weir__counter counter;
    _Atomic(struct node *) branches[BRANCHES];
    bool is_list;
    atomic_bool is_full;  /* From then on the list only counts, which needs no lock. */
    pthread_mutex_t lock; /* Guards `entries`. */
    weir_buffer entries;  /* Of pointers to an entry. */
    char name[];
} node;

struct weir_stats {
    _Atomic(node *) trie;
    size_t list_limit;
    pthread_mutex_t lock; /* Guards `nodes`, and changes to the trie. */
    weir_buffer nodes;    /* Of pointers, in order of first use. */
};

static size_t pointer_count(const weir_buffer *pointers)
{
    return pointers->size / sizeof(void *);
}

static void *pointer_at(const weir_buffer *pointers, size_t index)
{
    return index < pointer_count(pointers) ? ((void **)pointers->data)[index] : NULL;
}

static bool add_pointer(weir_buffer *pointers, void *pointer)
{
    pointers->failed = false; /* Statistics outlive the run that found no memory. */
    weir_buffer_append(pointers, &pointer, sizeof pointer);
    return !pointers->failed;
}

weir_stats *weir_stats_create(size_t list_limit)
{
    weir_stats *stats = malloc(sizeof *stats);

    if (stats != NULL)
        *stats = (weir_stats){.list_limit = list_limit != 0 ? list_limit : WEIR_DEFAULT_LIST_LIMIT,
                              .lock = PTHREAD_MUTEX_INITIALIZER};
    return stats;
}

void weir_stats_destroy(weir_stats *stats)
{
    if (stats == NULL)
        return;
    for (size_t i = 0; i < pointer_count(&stats->nodes); i++) {
        node *named = pointer_at(&stats->nodes, i);
        for (size_t j = 0; j < pointer_count(&named->entries); j++)
            free(pointer_at(&named->entries, j));
        weir_buffer_free(&named->entries);
        pthread_mutex_destroy(&named->lock);
        free(named);
    }
    weir_buffer_free(&stats->nodes);
    pthread_mutex_destroy(&stats->lock);
    free(stats);
}

/* FNV-1a. */
static uint64_t hash_of(const char *name)
{
    uint64_t hash = UINT64_C(0xCBF29CE484222325);

    for (; *name != '\0'; name++)
        hash = (hash ^ (unsigned char)*name) * UINT64_C(0x100000001B3);
    return hash;
}

/* Returns the node of that name, if any, and leaves `*link` where it is or would be. */
static node *descend(_Atomic(node *) **link, const char *name, bool is_list)
{
    for (uint64_t hash = hash_of(name);; hash >>= BRANCH_BITS) {
        node *at = atomic_load(*link);
        if (at != NULL)
            weir__received(at);
        if (at == NULL || (at->is_list == is_list && strcmp(at->name, name) == 0))
            return at;
        *link = &at->branches[hash % BRANCHES];
    }
}

static node *find(weir_stats *stats, const char *name, bool is_list)
{
    _Atomic(node *) *link = &stats->trie;

    return descend(&link, name, is_list);
}

static node *create(weir_stats *stats, const char *name, bool is_list)
{
    size_t size = strlen(name) + 1;
    node *named = weir__allocate_lines(1, sizeof *named + size);

    if (named == NULL || !add_pointer(&stats->nodes, named)) {
        free(named);
        return NULL;
    }
    named->is_list = is_list;
    named->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    memcpy(named->name, name, size);
    return named;
}

static node *find_or_create(weir_stats *stats, const char *name, bool is_list)
{
    node *named = find(stats, name, is_list);

    if (named != NULL)
        return named;
    pthread_mutex_lock(&stats->lock);
    _Atomic(node *) *link = &stats->trie;
    named = descend(&link, name, is_list);
    if (named == NULL) {
        named = create(stats, name, is_list);
        if (named != NULL)
            weir__given(named);
        atomic_store(link, named);
    }
    pthread_mutex_unlock(&stats->lock);
    return named;
}

weir_status weir_stats_count(weir_stats *stats, const char *name, uint64_t amount)
{
    node *counter = find_or_create(stats, name, false);

    if (counter == NULL)
        return WEIR_NO_MEMORY;
    weir__counter_add(&counter->counter, amount);
    return WEIR_OK;
}

static bool keep(node *list, const char *text, size_t size)
{
    entry *copy = malloc(sizeof *copy + size + 1);

    if (copy == NULL || !add_pointer(&list->entries, copy)) {
        free(copy);
        return false;
    }
    copy->size = size;
    if (size > 0)
        memcpy(copy->text, text, size);
    copy->text[size] = '\0';
    return true;
}

weir_status weir_stats_collect(weir_stats *stats, const char *name, const char *text, size_t size)
{
    node *list = find_or_create(stats, name, true);

    if (list == NULL)
        return WEIR_NO_MEMORY;
    if (atomic_load(&list->is_full)) {
        weir__counter_add(&list->counter, 1);
        return WEIR_OK;
    }

    pthread_mutex_lock(&list->lock);
    bool taken = atomic_load(&list->is_full) || keep(list, text, size);
    weir__counter_add(&list->counter, taken);
    if (pointer_count(&list->entries) == stats->list_limit)
        atomic_store(&list->is_full, true);
    pthread_mutex_unlock(&list->lock);
    return taken ? WEIR_OK : WEIR_NO_MEMORY;
}

static weir_statistic describe(node *named)
{
    pthread_mutex_lock(&named->lock);
    weir_statistic statistic = {named->name, named->is_list, weir__counter_sum(&named->counter),
                                pointer_count(&named->entries)};
    pthread_mutex_unlock(&named->lock);
    return statistic;
}

uint64_t weir_stats_counter(weir_stats *stats, const char *name)
{
    node *counter = find(stats, name, false);

    return counter != NULL ? weir__counter_sum(&counter->counter) : 0;
}

weir_statistic weir_stats_list(weir_stats *stats, const char *name)
{
    node *list = find(stats, name, true);

    return list != NULL ? describe(list) : (weir_statistic){.name = name, .is_list = true};
}

const char *weir_stats_entry(weir_stats *stats, const char *name, size_t index, size_t *size)
{
    node *list = find(stats, name, true);
    const entry *found = NULL;

    if (list != NULL) {
        pthread_mutex_lock(&list->lock);
        found = pointer_at(&list->entries, index);
        pthread_mutex_unlock(&list->lock);
    }
    if (size != NULL)
        *size = found != NULL ? found->size : 0;
    return found != NULL ? found->text : NULL;
}

bool weir_stats_at(weir_stats *stats, size_t index, weir_statistic *statistic)
{
    pthread_mutex_lock(&stats->lock);
    node *named = pointer_at(&stats->nodes, index);
    pthread_mutex_unlock(&stats->lock);

    if (named != NULL)
        *statistic = describe(named);
    return named != NULL;
}

weir_stats *weir_stats_of(const weir_instance *self)
{
    return self->pipeline->stats;
}

weir_status weir_count(weir_instance *self, const char *name, uint64_t amount)
{
    if (weir_stats_count(weir_stats_of(self), name, amount) != WEIR_OK)
        return weir__fail_memory(self);
    return weir__status(self->pipeline);
}

weir_status weir_collect(weir_instance *self, const char *name, const char *text, size_t size)
{
    if (weir_stats_collect(weir_stats_of(self), name, text, size) != WEIR_OK)
        return weir__fail_memory(self);
    return weir__status(self->pipeline);
}
