#include "run.h"

#include <stdlib.h>
#include <sys/param.h>

enum { WRITE_SIZE = 256 << 10, INDEX_PAGE = 4 << 10, SHORT_KEY = 32 };

static weir_status write_page(weir__run_writer *writer, weir_error *error)
{
    weir_buffer *marks = &writer->run->marks;

    weir_buffer_append(marks, &(weir__extent){0}, sizeof(weir__extent));
    if (marks->failed)
        return weir_error_no_memory(error);

    weir__extent page = {weir_spill_extend(writer->spill, marks->size), marks->size};
    weir_status status =
        weir_spill_write(writer->spill, page.offset, marks->data, page.size, error);
    if (writer->link == 0)
        writer->run->first_page = page;
    else if (status == WEIR_OK)
        status = weir_spill_write(writer->spill, writer->link, &page, sizeof page, error);
    writer->link = page.offset + page.size - sizeof page;
    marks->size = 0;
    return status;
}

static weir_status add_mark(weir__run_writer *writer, weir_name key, weir_error *error)
{
    weir_buffer *marks = &writer->run->marks;
    weir__entry_header header = {(uint32_t)(sizeof header + key.size + sizeof writer->end),
                                 (uint32_t)key.size};
    weir_status status = writer->run->memory == NULL && marks->size >= INDEX_PAGE
                             ? write_page(writer, error)
                             : WEIR_OK;

    weir_buffer_append(marks, &header, sizeof header);
    weir_buffer_append(marks, key.text, key.size);
    weir_buffer_append(marks, &writer->end, sizeof writer->end);
    writer->next_mark = writer->end.offset + WEIR__STRETCH_SIZE;
    return marks->failed ? weir_error_no_memory(error) : status;
}

/* A short start of a key that does not come before the previous key, which may be empty. It keeps
 * the index small when keys are long. */
static weir_name separator(weir_name previous, weir_name key)
{
    size_t size = 0;

    while (size < previous.size && previous.text[size] == key.text[size])
        size++;
    return (weir_name){key.text, MIN(MAX(size + 1, SHORT_KEY), key.size)};
}

weir_status weir__run_append(weir__run_writer *writer, weir_entries entries, weir_error *error)
{
    const weir__run *run = writer->run;
    weir__run_place *end = &writer->end;
    weir_name previous = {writer->last_key.data, writer->last_key.size};
    weir_status status = run->memory != NULL
                             ? WEIR_OK
                             : weir_spill_write(writer->spill, run->offset + end->offset,
                                                entries.bytes, entries.size, error);

    for (const char *at = entries.bytes; status == WEIR_OK && at < entries.bytes + entries.size;
         at += weir__entry_size(at)) {
        weir_name key = weir__entry_key(at);
        if (end->offset >= writer->next_mark)
            status = add_mark(writer, separator(previous, key), error);
        *end = (weir__run_place){end->offset + weir__entry_size(at), end->count + 1};
        previous = key;
    }
    if (status != WEIR_OK)
        return status;
    writer->last_key.size = 0;
    weir_buffer_append(&writer->last_key, previous.text, previous.size);
    return writer->last_key.failed ? weir_error_no_memory(error) : WEIR_OK;
}

weir_status weir__run_end(weir__run_writer *writer, weir_status status, weir_error *error)
{
    weir__run *run = writer->run;

    if (status == WEIR_OK)
        status = add_mark(writer, (weir_name){writer->last_key.data, writer->last_key.size}, error);
    if (status == WEIR_OK && run->memory == NULL)
        status = write_page(writer, error);
    if (run->memory == NULL)
        weir_buffer_free(&run->marks);
    weir_spill_charge(writer->spill, run->marks.size);
    run->held += run->marks.size;
    weir_buffer_free(&writer->last_key);
    return status;
}

weir_status weir__run_write(weir__run *run, weir_spill *spill, const weir__entry_batch *batch,
                            const weir__entry_ref *refs, size_t count, bool in_memory,
                            weir_error *error)
{
    weir__run_writer writer = {.run = run, .spill = spill};
    weir_buffer buffer = {0};
    weir_status status = WEIR_OK;

    *run = (weir__run){0};
    for (size_t i = 0; i < count; i++) {
        run->size += refs[i].size;
        run->largest = MAX(run->largest, refs[i].size);
    }
    if (in_memory && weir_spill_reserve(spill, run->size)) {
        if ((run->memory = weir_spill_map(run->size)) != NULL)
            run->held = run->size;
        else
            weir_spill_release(spill, run->size);
    }
    if (run->memory == NULL)
        run->offset = weir_spill_extend(spill, run->size);
    for (size_t done = 0, some, size; status == WEIR_OK && done < count; done += some) {
        some = weir__entry_refs_within(refs + done, count - done, WRITE_SIZE, &size);

        char *into = run->memory != NULL ? run->memory + writer.end.offset
                                         : weir_buffer_reserve(&buffer, size);
        if (run->memory != NULL)
            weir_spill_populate(into, size);
        if (into != NULL)
            weir__entry_batch_gather(batch, refs + done, some, into);
        status = into != NULL ? weir__run_append(&writer, (weir_entries){into, size}, error)
                              : weir_error_no_memory(error);
    }
    weir_buffer_free(&buffer);
    return weir__run_end(&writer, status, error);
}

static weir_status read_page(weir_spill *spill, weir__mark_reader *reader, weir_error *error)
{
    weir__extent page = reader->next_page;
    char *bytes = weir_buffer_reserve(&reader->page, page.size);
    weir_status status = bytes != NULL
                             ? weir_spill_read(spill, page.offset, bytes, page.size, error)
                             : weir_error_no_memory(error);

    if (status == WEIR_OK) {
        reader->rest = (weir_entries){bytes, page.size - sizeof page};
        memcpy(&reader->next_page, bytes + reader->rest.size, sizeof page);
    }
    return status;
}

weir_status weir__run_next_mark(const weir__run *run, weir_spill *spill, weir__mark_reader *reader,
                                weir_error *error)
{
    weir_entry mark = {0};

    if (reader->key.text == NULL) {
        reader->rest = (weir_entries){run->marks.data, run->marks.size};
        reader->next_page = run->first_page;
    }

    weir_status status = reader->rest.size == 0 && reader->next_page.size > 0
                             ? read_page(spill, reader, error)
                             : WEIR_OK;
    if (weir_entries_next(&reader->rest, &mark))
        memcpy(&reader->place, mark.data, sizeof reader->place);
    reader->key = (weir_name){mark.key, mark.key_size};
    return status;
}

void weir__run_discard(weir__run *run, weir_spill *spill, weir__extent part)
{
    if (run->memory == NULL) {
        weir_spill_discard(spill, run->offset + part.offset, part.size);
        return;
    }

    size_t freed = weir__spill_unmap_part(run->memory + part.offset, part.size);
    run->held -= freed;
    weir_spill_release(spill, freed);
}

void weir__run_free(weir__run *run, weir_spill *spill)
{
    weir_spill_unmap(run->memory, run->size);
    weir_spill_release(spill, run->held);
    weir_buffer_free(&run->marks);
    *run = (weir__run){0};
}
