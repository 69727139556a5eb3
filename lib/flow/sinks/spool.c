#include "spool.h"

#include <string.h>

/* Only this process reads the file, so what lasts as long as the run is stored as its address. */
typedef struct block_header {
    uint64_t next;         /* the offset of the next block's header */
    uint64_t offset, size; /* of the packed block */
    uint64_t consumed, first_number, from_step, gives_back, for_one_target, *source_count;
    weir__block_start start;
    const char *file;
} block_header;

weir_status weir__spool_open(weir__spool *spool, weir__common *common)
{
    weir_spill *spill = weir__spill_create(&common->session->budget, &common->plan->settings);

    if (spill == NULL)
        return WEIR_NO_MEMORY;
    *spool = (weir__spool){.common = common, .spill = spill};
    spool->first = spool->end = weir_spill_extend(spill, sizeof(block_header));
    return WEIR_OK;
}

void weir__spool_close(weir__spool *spool)
{
    weir_spill_destroy(spool->spill);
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
    block_header head;
    weir_error error;

    memcpy(&head, header->data, sizeof head);
    head.next = weir_spill_extend(spool->spill, sizeof head);
    if (weir_spill_write(spool->spill, spool->end, &head, sizeof head, &error) != WEIR_OK)
        return weir_fail_with(self, &error);
    spool->end = head.next;
    spool->consumed += head.consumed;
    return WEIR_OK;
}

weir_status weir__spool_next(weir__spool *spool, weir_instance *self, weir__block **admitted)
{
    weir_error error;

    *admitted = NULL;
    if (spool->first == spool->end)
        return WEIR_OK;

    weir_status status = weir__ledger_admit(&spool->common->ledger, self, admitted);
    if (status != WEIR_OK)
        return status;

    weir__block *block = *admitted;
    block_header *head = block->public.note = weir_block_alloc(&block->public, sizeof *head);
    if (head == NULL)
        return WEIR_NO_MEMORY;
    if (weir_spill_read(spool->spill, spool->first, head, sizeof *head, &error) != WEIR_OK)
        return weir_fail_with(self, &error);
    weir_spill_discard(spool->spill, spool->first, sizeof *head);
    spool->first = head->next;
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
    return (weir_source){.label = "(spool)",
                         .arg = spool,
                         .read = read_block,
                         .decode = load_block,
                         .batch_size = 1};
}
