#include "window.h"

#include "files/common/system.h"
#include "runs.h"

#include <string.h>
#include <sys/param.h>
#include <xxhash.h>

enum { SMALL_PIECE = 16 << 10, MOST_KEPT = 1 << 20, PORTION = 256 << 10, LEAST_SLOTS = 64 };

/* The rows that have one key. They form a list, whose links replace their headings, so a window of
 * short rows needs no more memory than one of long rows. */
typedef struct group {
    weir__run_heading run;
    char *first, *last;
} group;

typedef struct row_link {
    char *next;
    size_t row_size;
} row_link;

_Static_assert(sizeof(row_link) == sizeof(weir__row_heading), "one replaces the other");

static weir_buffer *pieces_of(const weir__window *window)
{
    return (weir_buffer *)window->pieces.data;
}

/* NULL if memory ran out. */
static weir_buffer *add_piece(weir__window *window)
{
    if (window->count == window->pieces.size / sizeof(weir_buffer))
        weir_buffer_append(&window->pieces, &(weir_buffer){0}, sizeof(weir_buffer));
    return window->pieces.failed ? NULL : &pieces_of(window)[window->count++];
}

bool weir__window_copy(weir__window *window, const char *rows, size_t size)
{
    bool has_room = window->count > 0 && pieces_of(window)[window->count - 1].size < SMALL_PIECE;
    weir_buffer *piece = has_room ? &pieces_of(window)[window->count - 1] : add_piece(window);

    if (piece == NULL)
        return false;
    weir_buffer_append(piece, rows, size);
    window->size += size;
    return !piece->failed;
}

bool weir__window_take(weir__window *window, weir_buffer *rows)
{
    size_t size = rows->size;

    /* A buffer that is mostly unused would hold much memory for few rows. */
    if (size < SMALL_PIECE || size < rows->capacity / 4) {
        rows->size = 0;
        return weir__window_copy(window, rows->data, size);
    }

    weir_buffer *piece = add_piece(window);
    if (piece == NULL)
        return false;

    weir_buffer spare = *piece;
    *piece = *rows;
    *rows = spare;
    window->size += size;
    return true;
}

static group *groups_of(const weir__window *window, size_t *count)
{
    *count = window->groups.size / sizeof(group);
    return (group *)window->groups.data;
}

/* A slot holds one more than the index of a group, or 0. */
static uint32_t *find_slot(const weir__window *window, const char *key, size_t size)
{
    const group *groups = (const group *)window->groups.data;
    uint32_t *slots = (uint32_t *)window->slots.data;
    size_t mask = window->slots.size / sizeof *slots - 1;

    for (size_t at = XXH3_64bits(key, size);; at++) {
        uint32_t *slot = &slots[at & mask];
        if (*slot == 0 || (groups[*slot - 1].run.key_size == size &&
                           memcmp(groups[*slot - 1].first + sizeof(row_link), key, size) == 0))
            return slot;
    }
}

/* Keeps at least half of the slots free. */
static bool make_room(weir__window *window)
{
    size_t count, size = MAX(2 * window->slots.size, LEAST_SLOTS * sizeof(uint32_t));
    const group *groups = groups_of(window, &count);

    if (2 * count * sizeof(uint32_t) < window->slots.size)
        return true;
    window->slots.size = 0;
    if (weir_buffer_reserve(&window->slots, size) == NULL)
        return false;
    memset(window->slots.data, 0, size);
    window->slots.size = size;
    for (uint32_t i = 0; i < count; i++)
        *find_slot(window, groups[i].first + sizeof(row_link), groups[i].run.key_size) = i + 1;
    return true;
}

static bool link_row(weir__window *window, char *row, weir__row_heading heading)
{
    size_t count;
    group *groups = groups_of(window, &count);
    uint32_t *slot = find_slot(window, row + sizeof heading, heading.key_size);

    memcpy(row, &(row_link){.row_size = heading.row_size}, sizeof(row_link));
    if (*slot == 0) {
        group fresh = {{heading.key_size, 1, heading.row_size}, row, row};
        *slot = (uint32_t)count + 1;
        weir_buffer_append(&window->groups, &fresh, sizeof fresh);
        return !window->groups.failed && make_room(window);
    }

    group *own = &groups[*slot - 1];
    memcpy(own->last + offsetof(row_link, next), &row, sizeof row);
    own->last = row;
    own->run.rows++;
    own->run.size += heading.row_size;
    return true;
}

static bool group_rows(weir__window *window)
{
    window->groups.size = window->slots.size = 0;
    if (!make_room(window))
        return false;
    for (size_t i = 0; i < window->count; i++) {
        const weir_buffer *piece = &pieces_of(window)[i];
        weir__row_heading heading;

        for (size_t at = 0; at < piece->size;
             at += sizeof heading + heading.key_size + heading.row_size) {
            memcpy(&heading, piece->data + at, sizeof heading);
            if (!link_row(window, piece->data + at, heading))
                return false;
        }
    }
    return true;
}

static weir_status flush(weir_buffer *out, int descriptor, const char *name, weir_error *error)
{
    size_t size = out->size;

    out->size = 0;
    return out->failed ? weir_error_no_memory(error)
                       : weir__write_all(NULL, descriptor, name, out->data, size, error);
}

static weir_status store_run(weir_buffer *out, const group *rows, int descriptor, const char *name,
                             weir_error *error)
{
    weir_status status = WEIR_OK;
    row_link link;

    weir_buffer_append(out, &rows->run, sizeof rows->run);
    weir_buffer_append(out, rows->first + sizeof link, rows->run.key_size);
    for (const char *row = rows->first; row != NULL && status == WEIR_OK; row = link.next) {
        memcpy(&link, row, sizeof link);
        weir_buffer_append(out, row + sizeof link + rows->run.key_size, link.row_size);
        if (out->size >= PORTION)
            status = flush(out, descriptor, name, error);
    }
    return status;
}

static void empty(weir_buffer *buffer)
{
    buffer->size = 0;
    if (buffer->capacity > MOST_KEPT)
        weir_buffer_free(buffer);
}

weir_status weir__window_store(weir__window *window, int descriptor, const char *name,
                               weir_error *error)
{
    weir_status status = group_rows(window) ? WEIR_OK : weir_error_no_memory(error);
    size_t count;
    const group *groups = groups_of(window, &count);

    for (size_t i = 0; i < count && status == WEIR_OK; i++)
        status = store_run(&window->out, &groups[i], descriptor, name, error);
    weir_buffer_append(&window->out, &(weir__run_heading){0}, sizeof(weir__run_heading));
    if (status == WEIR_OK)
        status = flush(&window->out, descriptor, name, error);
    empty(&window->out);
    while (window->count > 0)
        empty(&pieces_of(window)[--window->count]);
    window->size = 0;
    return status;
}

void weir__window_free(weir__window *window)
{
    for (size_t i = 0; i < window->pieces.size / sizeof(weir_buffer); i++)
        weir_buffer_free(&pieces_of(window)[i]);
    weir_buffer_free(&window->pieces);
    weir_buffer_free(&window->groups);
    weir_buffer_free(&window->slots);
    weir_buffer_free(&window->out);
}
