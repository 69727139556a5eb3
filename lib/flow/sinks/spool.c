#include "spool.h"

#include <string.h>

/* Only this process reads the file, so what lasts as long as the run is stored as its address. */
typedef struct block_header {
    uint64_t offset, size; /* of the packed block */
    uint64_t consumed, first_number, from_step, gives_back, for_one_target, *source_count;
    weir__block_start start;
    const char *file;
} block_header;

enum { PAGE_HEADERS = 32 * sizeof(block_header), HEADER_PAGE = PAGE_HEADERS + sizeof(uint64_t) };

weir_status weir__spool_open(weir__spool *spool, weir__common *common)
{
    weir_spill *spill = weir__spill_create(&common->session->budget, &common->plan->settings);

    if (spill == NULL)
        return WEIR_NO_MEMORY;
    *spool = (weir__spool){.common = common, .spill = spill};
    spool->first = spool->end = weir_spill_extend(spill, HEADER_PAGE);
    return WEIR_OK;
}

void weir__spool_close(weir__spool *spool)
{
    weir_spill_destroy(spool->spill);
    weir_buffer_free(&spool->reading);
    weir_buffer_free(&spool->filling);
    *spool = (weir__spool){0};
}

weir_status weir__spool_put(weir__spool *spool, weir_instance *self, const weir__block *block,
                            weir_buffer *header)
{
    weir_buffer *packed = header; /* the engine keeps its memory from block to block */
    weir_error error;

    weir__block_pack(spool->spill, block, packed);
    if (packed->failed)
        return WEIR_NO_MEMORY;

    block_header head = {.offset = weir_spill_extend(spool->spill, packed->size),
                         .size = packed->size,
                         .consumed = block->public.consumed,
                         .first_number = block->first_number,
                         .from_step = block->from_step,
                         .gives_back = block->gives_back,
                         .for_one_target = block->for_one_target,
                         .source_count = block->source_count,
                         .start = block->start,
                         .file = block->public.file};
    if (weir_spill_write(spool->spill, head.offset, packed->data, head.size, &error) != WEIR_OK)
        return weir_fail_with(self, &error);
    header->size = 0;
    weir_buffer_append(header, &head, sizeof head);
    return header->failed ? WEIR_NO_MEMORY : WEIR_OK;
}

weir_status weir__spool_link(weir__spool *spool, weir_instance *self, const weir_buffer *header)
{
    weir_buffer *page = &spool->filling;
    uint64_t offset = spool->end;
    weir_error error;

    spool->consumed += ((const block_header *)header->data)->consumed;
    weir_buffer_append(page, header->data, sizeof(block_header));
    if (page->size == PAGE_HEADERS) {
        spool->end = weir_spill_extend(spool->spill, HEADER_PAGE);
        weir_buffer_append(page, &spool->end, sizeof spool->end);
    }
    if (page->failed || page->size < HEADER_PAGE)
        return page->failed ? WEIR_NO_MEMORY : WEIR_OK;
    page->size = 0;
    return weir_spill_write(spool->spill, offset, page->data, HEADER_PAGE, &error) == WEIR_OK
               ? WEIR_OK
               : weir_fail_with(self, &error);
}

/* Leaves `reading` empty after the last page. */
static weir_status turn_page(weir__spool *spool, weir_instance *self)
{
    weir_buffer *page = &spool->reading;
    weir_error error;

    spool->read = page->size = 0;
    if (spool->first == spool->end) {
        weir_buffer_free(page);
        *page = spool->filling;
        spool->filling = (weir_buffer){0};
        return WEIR_OK;
    }
    if (weir_buffer_reserve(page, HEADER_PAGE) == NULL)
        return WEIR_NO_MEMORY;
    if (weir_spill_read(spool->spill, spool->first, page->data, HEADER_PAGE, &error) != WEIR_OK)
        return weir_fail_with(self, &error);
    weir_spill_discard(spool->spill, spool->first, HEADER_PAGE);
    memcpy(&spool->first, page->data + PAGE_HEADERS, sizeof spool->first);
    page->size = PAGE_HEADERS;
    return WEIR_OK;
}

weir_status weir__spool_next(weir__spool *spool, weir_instance *self, weir__block **admitted)
{
    weir_status status = spool->read < spool->reading.size ? WEIR_OK : turn_page(spool, self);

    *admitted = NULL;
    if (status != WEIR_OK || spool->reading.size == 0 ||
        (status = weir__ledger_admit(&spool->common->ledger, self, admitted)) != WEIR_OK)
        return status;

    weir__block *block = *admitted;
    block_header *head = block->public.note = weir_block_alloc(&block->public, sizeof *head);
    if (head == NULL)
        return WEIR_NO_MEMORY;
    memcpy(head, spool->reading.data + spool->read, sizeof *head);
    spool->read += sizeof *head;
    block->public.file = head->file;
    block->public.consumed = head->consumed;
    block->first_number = head->first_number;
    block->from_step = head->from_step;
    block->gives_back = head->gives_back;
    block->for_one_target = head->for_one_target;
    block->source_count = head->source_count;
    block->start = head->start;
    return weir_block_reserve(&block->public, head->size);
}

weir_status weir__spool_load(weir__spool *spool, weir_instance *self, weir__block *block)
{
    const block_header *head = block->public.note;
    weir_error error;

    if (weir_spill_read(spool->spill, head->offset, block->public.data, head->size, &error) !=
        WEIR_OK)
        return weir_fail_with(self, &error);
    weir_spill_discard(spool->spill, head->offset, head->size);
    block->public.size = head->size;
    /* Its records may have arrived at their targets before it was put aside. */
    atomic_store_explicit(&block->may_widen, true, memory_order_relaxed);

    weir_status status = weir__block_unpack(spool->spill, block);
    if (status == WEIR_OK)
        weir__ledger_number(&spool->common->ledger, self, block);
    return status;
}

static weir_status read_block(weir_instance *self, bool *ended, void *spool)
{
    weir__block *block;
    weir_status status = weir__spool_next(spool, self, &block);

    *ended = block == NULL;
    return status == WEIR_OK && !*ended ? weir_emit(self, &block, 1) : status;
}

static weir_status load_block(weir_instance *self, void *items, size_t count, void *arg)
{
    weir__spool *spool = arg;
    weir__block *block = *(weir__block **)items;
    weir_status status = weir__spool_load(spool, self, block);

    (void)count;
    return status == WEIR_OK ? weir__ledger_let_go(&spool->common->ledger, self, block) : status;
}

weir_source weir__spool_source(weir__spool *spool)
{
    return (weir_source){.label = WEIR__SPOOL_LABEL,
                         .arg = spool,
                         .read = read_block,
                         .decode = load_block,
                         .batch_size = 1};
}
