/* Recognising files among the positions that earlier runs stored.
 *
 * Files are compared with positions by their identities (identity.h), in several passes. The first
 * passes need only a file's status, and the later ones read what is still unmatched. */
#include "identity.h"
#include "input.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <weir/pool.h>
#define XXH_STATIC_LINKING_ONLY
#include <xxhash.h>

enum { PORTION = 128 << 10 };

typedef struct keyed {
    uint64_t key;
    size_t stored;
} keyed;

typedef struct recognition {
    weir_context *context;
    weir_input *input;
    weir_stored_position *stored;
    size_t stored_count;
    weir_input_match *matches;
    weir_pool pool;
    weir__identity *old, *own; /* of the stored positions, and of the files */
    keyed *index;              /* sorted */
    size_t indexed;
    uint64_t *sizes; /* of stored logs: sorted, and distinct */
    size_t size_count;
    uint64_t *news; /* the families and paths of new files, sorted */
    char *portion;
} recognition;

static int by_number(const void *a, const void *b)
{
    uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;

    return (x > y) - (x < y);
}

static int by_key(const void *a, const void *b)
{
    const keyed *x = a, *y = b;

    return x->key != y->key ? by_number(a, b) : (x->stored > y->stored) - (x->stored < y->stored);
}

static void index_stored(recognition *work, weir__key_maker *key_of)
{
    work->indexed = 0;
    for (size_t i = 0; i < work->stored_count; i++) {
        uint64_t key = work->old[i].kind != 0 ? key_of(&work->old[i]) : 0;
        if (key != 0)
            work->index[work->indexed++] = (keyed){key, i};
    }
    qsort(work->index, work->indexed, sizeof *work->index, by_key);
}

static bool is_free(const recognition *work, size_t stored)
{
    return !work->stored[stored].is_taken && !work->old[stored].is_in_place;
}

/* The first stored position with that key that is free, else another, else SIZE_MAX. */
static size_t look_up(const recognition *work, uint64_t key)
{
    size_t low = 0, found = SIZE_MAX;

    for (size_t high = work->indexed; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (work->index[middle].key < key)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < work->indexed && work->index[low].key == key; low++) {
        found = work->index[low].stored;
        if (is_free(work, found))
            break;
    }
    return found;
}

static void take(recognition *work, size_t index, size_t stored, weir_likeness likeness)
{
    work->matches[index].likeness = likeness;
    work->matches[index].stored = stored;
    work->stored[stored].is_taken = true;
}

static void match_file(recognition *work, size_t index, weir__key_maker *key_of)
{
    weir__identity *own = &work->own[index];
    size_t stored = look_up(work, key_of(own));

    if (stored == SIZE_MAX || !is_free(work, stored))
        return;
    bool is_due =
        work->old[stored].kind == WEIR__WAITING_LOG && !weir__input_is_live(work->input, index);
    take(work, index, stored, is_due ? WEIR_INPUT_GROWN : WEIR_INPUT_SAME);
    own->content = work->old[stored].content;
    own->size = work->old[stored].size;
    own->kind = is_due ? WEIR__LOG : work->old[stored].kind;
}

static void match_by(recognition *work, weir__key_maker *key_of)
{
    index_stored(work, key_of);
    for (size_t i = 0; i < work->input->state->count; i++)
        if (work->matches[i].likeness == WEIR_INPUT_NEW)
            match_file(work, i, key_of);
}

/* Hashes a file's content. For a log, `*longest` is the longest stored one that it starts with. */
static weir_status read_content(recognition *work, size_t index, size_t *longest, char *last)
{
    weir__identity *own = &work->own[index];
    const uint64_t *next = work->sizes, *end = next + work->size_count;
    weir__content content;
    XXH3_state_t state;
    weir_status status = weir__content_open(work->context, work->input, index, &content);

    XXH3_64bits_reset(&state);
    for (size_t size = 1; status == WEIR_OK && size > 0;) {
        if (next < end && *next == own->size) {
            own->content = XXH3_64bits_digest(&state);
            size_t found = look_up(work, weir__key_of_log_content(own));
            if (found != SIZE_MAX &&
                (!work->stored[found].is_taken || work->stored[found].position.records > 0))
                *longest = found;
            next++;
        }
        size_t room = next < end && *next - own->size < PORTION ? *next - own->size : PORTION;
        status = weir__content_read(work->context, &content, work->portion, room, &size);
        if (size > 0)
            *last = work->portion[size - 1];
        XXH3_64bits_update(&state, work->portion, size);
        own->size += size;
    }
    own->content = XXH3_64bits_digest(&state);
    weir__content_close(&content);
    return status;
}

static weir_status match_log(recognition *work, size_t index)
{
    weir__identity *own = &work->own[index];
    size_t stored = SIZE_MAX;
    char last = '\n';

    own->kind = WEIR__LOG;
    weir_status status = read_content(work, index, &stored, &last);
    if (last != '\n' && weir__input_is_live(work->input, index))
        own->kind = WEIR__WAITING_LOG;
    if (status != WEIR_OK || stored == SIZE_MAX)
        return status;

    const weir__identity *old = &work->old[stored];
    bool is_same =
        old->size == own->size && (old->kind == WEIR__LOG || own->kind == WEIR__WAITING_LOG);
    if (work->stored[stored].is_taken) {
        work->matches[index].likeness = is_same ? WEIR_INPUT_COPY : WEIR_INPUT_FORKED;
        work->matches[index].stored = stored;
    } else if (is_same) {
        own->kind = old->kind;
        take(work, index, stored, WEIR_INPUT_SAME);
    } else {
        /* If the last line that was loaded has grown, the committed records will not match. */
        take(work, index, stored, WEIR_INPUT_GROWN);
    }
    return WEIR_OK;
}

static void list_log_sizes(recognition *work)
{
    size_t count = 0;

    for (size_t i = 0; i < work->stored_count; i++)
        if (work->old[i].kind == WEIR__LOG || work->old[i].kind == WEIR__WAITING_LOG)
            work->sizes[count++] = work->old[i].size;
    qsort(work->sizes, count, sizeof *work->sizes, by_number);
    for (size_t i = 0; i < count; i++)
        if (i == 0 || work->sizes[i] != work->sizes[work->size_count - 1])
            work->sizes[work->size_count++] = work->sizes[i];
}

static weir_status has_old_content(recognition *work, size_t stored, const struct stat *found,
                                   bool *has)
{
    const weir__identity *old = &work->old[stored];
    weir__content content;
    XXH3_state_t state;
    uint64_t total = 0;
    weir_status status =
        weir__content_open_path(work->context, work->stored[stored].position.name, found, &content);

    XXH3_64bits_reset(&state);
    for (size_t size = 1; status == WEIR_OK && size > 0 && total <= old->size; total += size) {
        status = weir__content_read(work->context, &content, work->portion, PORTION, &size);
        XXH3_64bits_update(&state, work->portion, size);
    }
    weir__content_close(&content);
    *has = total == old->size && XXH3_64bits_digest(&state) == old->content;
    return status;
}

static bool share_folder(const char *path, const char *other)
{
    size_t size = (size_t)(basename(path) - path);

    return (size_t)(basename(other) - other) == size && memcmp(path, other, size) == 0;
}

/* A file has not moved while its old path holds its old content. Its twin in the same folder is
 * that very file, compressed or unpacked. */
static weir_status find_originals(recognition *work, size_t index)
{
    uint64_t key = weir__key_of_name_and_content(&work->own[index]);
    weir_status status = WEIR_OK;

    for (size_t stored;
         status == WEIR_OK && (stored = look_up(work, key)) != SIZE_MAX && is_free(work, stored);) {
        weir__identity *old = &work->old[stored];
        const char *path = work->stored[stored].position.name;
        struct stat found;

        if (share_folder(path, work->matches[index].name) || stat(path, &found) != 0 ||
            !S_ISREG(found.st_mode))
            break;
        old->is_in_place = old->status != 0 && weir__hash_status(&found) == old->status;
        if (!old->is_in_place)
            status = has_old_content(work, stored, &found, &old->is_in_place);
        if (!old->is_in_place)
            break;
    }
    return status;
}

static weir_status match_moved(recognition *work)
{
    weir_status status = WEIR_OK;

    index_stored(work, weir__key_of_name_and_content);
    for (size_t i = 0; i < work->input->state->count && status == WEIR_OK; i++) {
        if (work->matches[i].likeness != WEIR_INPUT_NEW)
            continue;
        status = work->input->grows ? WEIR_OK : find_originals(work, i);
        match_file(work, i, weir__key_of_name_and_content);
    }
    return status;
}

static weir_status match_contents(recognition *work)
{
    weir_status status = WEIR_OK;

    if (work->input->grows) {
        list_log_sizes(work);
        index_stored(work, weir__key_of_log_content);
    }
    for (size_t i = 0; i < work->input->state->count && status == WEIR_OK; i++) {
        if (work->matches[i].likeness != WEIR_INPUT_NEW)
            continue;
        work->own[i].kind = WEIR__WHOLE_FILE;
        status = work->input->grows ? match_log(work, i)
                                    : read_content(work, i, &(size_t){0}, &(char){0});
    }
    if (status != WEIR_OK)
        return status;
    match_by(work, weir__key_of_path_and_content);
    return match_moved(work);
}

/* A new file may be an edited version of a stored one with its last name, unless that one is still
 * in its own, other place. */
static void set_families(recognition *work)
{
    size_t count = work->input->state->count, new_count = 0;

    for (size_t i = 0; i < count; i++) {
        const weir__identity *own = &work->own[i];
        work->matches[i].family = weir__key_of_family(own);
        if (work->matches[i].likeness != WEIR_INPUT_NEW)
            continue;
        work->news[new_count++] = work->matches[i].family;
        work->news[new_count++] = own->path;
    }
    qsort(work->news, new_count, sizeof *work->news, by_number);
    for (size_t i = 0; i < work->stored_count; i++) {
        const weir__identity *old = &work->old[i];
        uint64_t family = weir__key_of_family(old);
        if (old->kind != 0 && !work->stored[i].is_taken &&
            bsearch(&family, work->news, new_count, sizeof family, by_number) != NULL &&
            (bsearch(&old->path, work->news, new_count, sizeof family, by_number) != NULL ||
             access(work->stored[i].position.name, F_OK) != 0))
            work->stored[i].family = family;
    }
}

static weir_status recognize(recognition *work)
{
    size_t count = work->input->state->count;
    weir_status status = WEIR_OK;

    for (size_t i = 0; i < work->stored_count; i++)
        work->old[i] = weir__identity_parse(&work->stored[i].position);
    for (size_t i = 0; i < count && status == WEIR_OK; i++)
        status = weir__identity_start(work->context, work->input, i, &work->own[i],
                                      &work->matches[i].name);
    if (status != WEIR_OK)
        return status;
    match_by(work, weir__key_of_path_and_status);
    match_by(work, weir__key_of_name_and_status);
    status = match_contents(work);
    if (status == WEIR_OK)
        set_families(work);
    for (size_t i = 0; i < count && status == WEIR_OK; i++)
        status = weir__identity_spell(work->context, &work->own[i], &work->matches[i].identity);
    return status;
}

weir_status weir__input_recognize(weir_context *context, void *self, weir_stored_position *stored,
                                  size_t stored_count, weir_input_match *matches)
{
    recognition work = {context, self, stored, stored_count, matches, .pool = {0}};
    size_t count = work.input->state->count;

    work.old = weir_pool_alloc(&work.pool, stored_count, sizeof *work.old);
    work.own = weir_pool_alloc(&work.pool, count, sizeof *work.own);
    work.index = weir_pool_alloc(&work.pool, stored_count, sizeof *work.index);
    work.sizes = weir_pool_alloc(&work.pool, stored_count, sizeof *work.sizes);
    work.news = weir_pool_alloc(&work.pool, 2 * count, sizeof *work.news);
    work.portion = weir_pool_alloc(&work.pool, PORTION, 1);

    weir_status status =
        work.old && work.own && work.index && work.sizes && work.news && work.portion
            ? recognize(&work)
            : WEIR_NO_MEMORY;
    weir_pool_free(&work.pool);
    return status;
}
