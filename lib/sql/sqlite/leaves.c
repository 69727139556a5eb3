#include "leaves.h"

#include "format.h"

#include <string.h>

enum {
    LEAF_KIND = 13,
    LEAF_HEADER = 8,
    LEAF_ROOM = WEIR__PAGE_SIZE - LEAF_HEADER,
    OVERFLOW_ROOM = WEIR__PAGE_SIZE - WEIR__PAGE_NUMBER_SIZE,
    /* The format fixes how much of a payload stays in its leaf. */
    MOST_LOCAL = WEIR__PAGE_SIZE - 35,
    LEAST_LOCAL = (WEIR__PAGE_SIZE - 12) * 32 / 255 - 23,
};

static inline size_t local_size(size_t payload)
{
    if (payload <= MOST_LOCAL)
        return payload;

    size_t local = LEAST_LOCAL + (payload - LEAST_LOCAL) % OVERFLOW_ROOM;
    return local <= MOST_LOCAL ? local : LEAST_LOCAL;
}

/* No cell is under SQLite's least size of four bytes, since no payload is under two. */
static inline size_t cell_size(size_t payload, size_t local, uint64_t row)
{
    return weir__varint_size(payload) + weir__varint_size(row) + local +
           (local < payload ? WEIR__PAGE_NUMBER_SIZE : 0);
}

static inline bool has_room(const weir__leaves *leaves, size_t cell)
{
    return leaves->used + cell + WEIR__CELL_POINTER_SIZE <= LEAF_ROOM;
}

static inline size_t payload_size(const char *group, size_t row)
{
    uint32_t size;

    memcpy(&size, group + sizeof(weir__row_group) + row * sizeof size, sizeof size);
    return size;
}

void weir__leaves_close(weir__leaves *leaves, weir_buffer *full)
{
    leaves->last_page = weir__page_after(leaves->last_page);
    leaves->used = 0;
    weir_buffer_append(full, &(weir__child){leaves->last_page, leaves->last_row},
                       sizeof(weir__child));
}

void weir__leaves_plan(weir__leaves *leaves, const char *group, weir_buffer *full)
{
    weir__row_group rows;

    memcpy(&rows, group, sizeof rows);
    for (size_t i = 0; i < rows.count; i++) {
        size_t payload = payload_size(group, i), local = local_size(payload);
        size_t cell = cell_size(payload, local, leaves->last_row + 1);

        if (!has_room(leaves, cell))
            weir__leaves_close(leaves, full);
        leaves->used += cell + WEIR__CELL_POINTER_SIZE;
        leaves->last_row++;
        for (size_t done = local; done < payload; done += OVERFLOW_ROOM)
            leaves->last_page = weir__page_after(leaves->last_page);
    }
}

/* Cells fill a leaf from its end, and their pointers from its start. */
typedef struct filling {
    weir__leaves leaves;
    uint64_t offset; /* of `bytes` in the file */
    char *bytes;
    size_t cells, content;
    char leaf[WEIR__PAGE_SIZE];
} filling;

static char *next_page(filling *self)
{
    uint64_t page = self->leaves.last_page = weir__page_after(self->leaves.last_page);
    char *bytes = self->bytes + (weir__page_offset(page) - self->offset);

    if (page == WEIR__LOCK_PAGE + 1)
        memset(bytes - WEIR__PAGE_SIZE, 0, WEIR__PAGE_SIZE);
    return bytes;
}

static void end_leaf(filling *self)
{
    size_t gap = LEAF_HEADER + self->cells * WEIR__CELL_POINTER_SIZE;

    weir__put_page_header(self->leaf, LEAF_KIND, self->cells, self->content);
    memset(self->leaf + gap, 0, self->content - gap);
    memcpy(next_page(self), self->leaf, WEIR__PAGE_SIZE);
    self->leaves.used = self->cells = 0;
    self->content = WEIR__PAGE_SIZE;
}

/* Each page starts with the number of the next. `link` is where the first one's number goes. */
static void put_overflow(filling *self, char *link, const char *rest, size_t size)
{
    for (size_t done = 0; done < size; done += OVERFLOW_ROOM) {
        size_t taken = size - done < OVERFLOW_ROOM ? size - done : OVERFLOW_ROOM;
        char *page = next_page(self);

        weir__put_number(link, self->leaves.last_page, WEIR__PAGE_NUMBER_SIZE);
        link = page;
        page = weir__put_number(page, 0, WEIR__PAGE_NUMBER_SIZE);
        memcpy(page, rest + done, taken);
        memset(page + taken, 0, OVERFLOW_ROOM - taken);
    }
}

static inline void put_row(filling *self, const char *payload, size_t size)
{
    size_t local = local_size(size), cell = cell_size(size, local, self->leaves.last_row + 1);

    if (!has_room(&self->leaves, cell))
        end_leaf(self);
    self->leaves.used += cell + WEIR__CELL_POINTER_SIZE;
    self->content -= cell;
    weir__put_number(self->leaf + LEAF_HEADER + self->cells++ * WEIR__CELL_POINTER_SIZE,
                     self->content, WEIR__CELL_POINTER_SIZE);

    char *at = weir__put_varint(self->leaf + self->content, size);
    at = weir__put_varint(at, ++self->leaves.last_row);
    memmove(at, payload, local); /* compilers expand a memcpy of bounded size into slower code */
    if (local < size)
        put_overflow(self, at + local, payload + local, size - local);
}

/* Returns the group's end. */
static const char *put_group(filling *self, const char *group)
{
    weir__row_group rows;

    memcpy(&rows, group, sizeof rows);
    const char *payload = group + sizeof rows + rows.room * sizeof(uint32_t);
    for (size_t i = 0; i < rows.count; i++) {
        size_t size = payload_size(group, i);

        put_row(self, payload, size);
        payload += size;
    }
    return payload;
}

void weir__leaves_fill(weir_disk_range range, const weir_buffer *buffers, size_t count, char *bytes)
{
    filling self = {.leaves = {.last_page = range.offset / WEIR__PAGE_SIZE, .last_row = range.note},
                    .offset = range.offset,
                    .content = WEIR__PAGE_SIZE};

    self.bytes = bytes;
    for (const weir_buffer *buffer = buffers; buffer < buffers + count; buffer++) {
        for (size_t at = 0; at < buffer->size;)
            at = (size_t)(put_group(&self, buffer->data + at) - buffer->data);
    }
    end_leaf(&self);
}
