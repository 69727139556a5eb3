#include "run.h"

#include <stdlib.h>
#include <sys/param.h>

enum { WRITE_SIZE = 256 << 10, DISCARD_SIZE = 4 << 20 };

static weir_status write_to_file(const weir__run *run, weir_spill *spill,
                                 const weir__entry_batch *batch, const weir__entry_ref *refs,
                                 size_t count, weir_error *error)
{
    size_t room = run->largest > WRITE_SIZE ? run->largest : WRITE_SIZE;
    char *buffer = malloc(run->size < room ? run->size + 1 : room);
    weir_status status = buffer != NULL ? WEIR_OK : weir_error_no_memory(error);
    uint64_t offset = run->offset;

    for (size_t first = 0, end = 0; status == WEIR_OK && first < count; first = end) {
        size_t size = 0;
        while (end < count && size + refs[end].size <= room)
            size += refs[end++].size;
        weir__entry_batch_gather(batch, refs + first, end - first, buffer);
        status = weir_spill_write(spill, offset, buffer, size, error);
        offset += size;
    }
    free(buffer);
    return status;
}

static size_t marks_offset(const weir__run *run)
{
    return roundup(run->size, sizeof(weir__run_mark));
}

static size_t mapped_size(const weir__run *run)
{
    return marks_offset(run) + (run->size / WEIR__RUN_MARK_STEP + 1) * sizeof(weir__run_mark);
}

static void set_marks(weir__run *run, const weir__entry_ref *refs, size_t count)
{
    weir__run_mark *marks = (weir__run_mark *)(run->memory + marks_offset(run)), last = {0};

    for (size_t step = 0; step <= run->size / WEIR__RUN_MARK_STEP; step++) {
        while (last.index + 1 < count &&
               last.offset + refs[last.index].size <= step * WEIR__RUN_MARK_STEP)
            last.offset += refs[last.index++].size;
        marks[step] = last;
    }
    run->marks = marks;
}

weir_status weir__run_write(weir__run *run, weir_spill *spill, const weir__entry_batch *batch,
                            const weir__entry_ref *refs, size_t count, bool in_memory,
                            weir_error *error)
{
    *run = (weir__run){0};
    for (size_t i = 0; i < count; i++) {
        run->size += refs[i].size;
        run->largest = refs[i].size > run->largest ? refs[i].size : run->largest;
    }
    if (in_memory && weir_spill_reserve(spill, mapped_size(run))) {
        if ((run->memory = weir_spill_map(mapped_size(run))) != NULL) {
            weir__entry_batch_gather(batch, refs, count, run->memory);
            set_marks(run, refs, count);
            return WEIR_OK;
        }
        weir_spill_release(spill, mapped_size(run));
    }
    run->offset = weir_spill_extend(spill, run->size);
    return write_to_file(run, spill, batch, refs, count, error);
}

weir_status weir__run_open(weir__run *run, weir_spill *spill, size_t buffer_size)
{
    if (run->memory != NULL) {
        run->at = run->memory;
        run->end = run->memory + run->size;
        run->loaded = run->size;
        return WEIR_OK;
    }
    buffer_size = buffer_size < run->size ? buffer_size : run->size;
    buffer_size = buffer_size > run->largest ? buffer_size : run->largest;
    if ((run->buffer = weir_spill_map(buffer_size)) == NULL)
        return WEIR_NO_MEMORY;
    run->at = run->end = run->buffer;
    run->buffer_size = buffer_size;
    weir_spill_charge(spill, buffer_size);
    return WEIR_OK;
}

weir_status weir__run_load(weir__run *run, weir_spill *spill, weir_error *error)
{
    if (run->loaded == run->size || weir__run_has_entry(run, run->at))
        return WEIR_OK;

    size_t kept = (size_t)(run->end - run->at), room = run->buffer_size - kept;
    size_t size = run->size - run->loaded < room ? run->size - run->loaded : room;
    memmove(run->buffer, run->at, kept);
    weir_status status =
        weir_spill_read(spill, run->offset + run->loaded, run->buffer + kept, size, error);
    run->at = run->buffer;
    run->end = run->buffer + kept + size;
    run->loaded += size;
    if (run->loaded - run->freed >= DISCARD_SIZE) {
        weir_spill_discard(spill, run->offset + run->freed, run->loaded - run->freed);
        run->freed = run->loaded;
    }
    return status;
}

void weir__run_free(weir__run *run, weir_spill *spill)
{
    if (run->memory != NULL) {
        weir_spill_unmap(run->memory, mapped_size(run));
        weir_spill_release(spill, mapped_size(run) - run->freed);
    } else {
        weir_spill_discard(spill, run->offset + run->freed, run->size - run->freed);
        weir_spill_unmap(run->buffer, run->buffer_size);
        weir_spill_release(spill, run->buffer_size);
    }
    *run = (weir__run){0};
}
