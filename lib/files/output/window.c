#include "window.h"

#include "files/common/system.h"
#include "runs.h"

#include <string.h>
#include <xxhash.h>

enum { SMALL_PIECE = 16 << 10, MOST_KEPT = 1 << 20, PORTION = 256 << 10 };

typedef struct listed_row {
    const char *key;
    uint32_t next; /* the next row with this key, or 0 */
    uint32_t last; /* of a key's first row: one more than the index of its last; else 0 */
} listed_row;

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

static weir__row_heading heading_of(const char *key)
{
    weir__row_heading heading;

    memcpy(&heading, key - sizeof heading, sizeof heading);
    return heading;
}

static size_t list_rows(weir__window *window)
{
    window->rows.size = 0;
    for (size_t i = 0; i < window->count; i++) {
        const weir_buffer *piece = &pieces_of(window)[i];

        for (size_t at = 0; at < piece->size;) {
            listed_row row = {.key = piece->data + at + sizeof(weir__row_heading)};
            weir__row_heading heading = heading_of(row.key);

            weir_buffer_append(&window->rows, &row, sizeof row);
            at += sizeof heading + heading.key_size + heading.row_size;
        }
    }
    return window->rows.size / sizeof(listed_row);
}

/* A slot holds one more than the index of a key's first row. */
static void link_row(listed_row *rows, uint32_t index, uint32_t *slots, size_t mask)
{
    const char *key = rows[index].key;
    size_t size = heading_of(key).key_size;

    for (size_t slot = XXH3_64bits(key, size);; slot++) {
        uint32_t *held = &slots[slot & mask];
        if (*held == 0) {
            *held = rows[index].last = index + 1;
            return;
        }
        listed_row *first = &rows[*held - 1];
        if (heading_of(first->key).key_size == size && memcmp(first->key, key, size) == 0) {
            rows[first->last - 1].next = index;
            first->last = index + 1;
            return;
        }
    }
}

static bool link_rows(weir__window *window, size_t count)
{
    size_t slot_count = 1;

    while (slot_count < 2 * count)
        slot_count *= 2;

    uint32_t *slots = (uint32_t *)weir_buffer_reserve(&window->slots, slot_count * sizeof *slots);
    if (slots == NULL || window->rows.failed)
        return false;
    memset(slots, 0, slot_count * sizeof *slots);
    for (uint32_t i = 0; i < count; i++)
        link_row((listed_row *)window->rows.data, i, slots, slot_count - 1);
    return true;
}

static const listed_row *next_row(const weir__window *window, const listed_row *row)
{
    return row->next != 0 ? (const listed_row *)window->rows.data + row->next : NULL;
}

static weir_status flush(weir_buffer *out, int descriptor, const char *name, weir_error *error)
{
    size_t size = out->size;

    out->size = 0;
    return out->failed ? weir_error_no_memory(error)
                       : weir__write_all(NULL, descriptor, name, out->data, size, error);
}

static weir_status store_run(weir__window *window, const listed_row *first, int descriptor,
                             const char *name, weir_error *error)
{
    weir__run_heading run = {.key_size = heading_of(first->key).key_size};
    weir_buffer *out = &window->out;
    weir_status status = WEIR_OK;

    for (const listed_row *row = first; row != NULL; row = next_row(window, row)) {
        run.rows++;
        run.size += heading_of(row->key).row_size;
    }
    weir_buffer_append(out, &run, sizeof run);
    weir_buffer_append(out, first->key, run.key_size);
    for (const listed_row *row = first; row != NULL && status == WEIR_OK;
         row = next_row(window, row)) {
        weir_buffer_append(out, row->key + run.key_size, heading_of(row->key).row_size);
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
    size_t count = list_rows(window);
    const listed_row *rows = (const listed_row *)window->rows.data;
    weir_status status = link_rows(window, count) ? WEIR_OK : weir_error_no_memory(error);

    for (size_t i = 0; i < count && status == WEIR_OK; i++) {
        if (rows[i].last != 0)
            status = store_run(window, &rows[i], descriptor, name, error);
    }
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
    weir_buffer_free(&window->rows);
    weir_buffer_free(&window->slots);
    weir_buffer_free(&window->out);
}
