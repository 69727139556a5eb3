#include "spool.h"

#include "record/packing.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <weir/scratch.h>

/* Each block is a header, its input, its packed records and their hashes. A file's name lasts for
 * the run. */
typedef struct header {
    uint64_t input_size, packed_size, consumed, from_step, hashes_size;
    weir__block_start start;
    const char *file;
} header;

static weir_status fail(weir_error *error, const char *action)
{
    return weir_error_set(error, WEIR_FAILED,
                          "cannot %s a temporary file in %s: %s; TMPDIR chooses the folder", action,
                          weir_scratch_folder(), strerror(errno));
}

static weir_status fail_run(weir_instance *self, const char *action)
{
    weir_error error;

    fail(&error, action);
    return weir_fail_with(self, &error);
}

weir_status weir__spool_open(weir__spool *spool, weir__ledger *ledger, weir_error *error)
{
    int file;
    weir_status status = weir_scratch_open(&file, error);

    spool->ledger = ledger;
    if (status == WEIR_OK && (spool->file = fdopen(file, "w+")) == NULL) {
        status = fail(error, "make");
        close(file);
    }
    return status;
}

void weir__spool_close(weir__spool *spool)
{
    if (spool->file != NULL)
        (void)fclose(spool->file); /* nothing in it is needed any more */
    spool->file = NULL;
}

weir_status weir__spool_write(weir__spool *spool, weir_instance *self, const weir__block *block,
                              const weir_buffer *packed)
{
    const weir_block *input = &block->public;
    header head = {input->data == NULL ? 0 : input->size,
                   packed->size,
                   input->consumed,
                   block->from_step,
                   block->hashes.size,
                   block->start,
                   input->file};

    if (fwrite(&head, sizeof head, 1, spool->file) != 1 ||
        (head.input_size > 0 && fwrite(input->data, input->size, 1, spool->file) != 1) ||
        fwrite(packed->data, packed->size, 1, spool->file) != 1 ||
        (head.hashes_size > 0 && fwrite(block->hashes.data, head.hashes_size, 1, spool->file) != 1))
        return fail_run(self, "write");
    return WEIR_OK;
}

static weir_status unpack_block(weir_instance *self, void *items, size_t count, void *arg)
{
    weir__spool *spool = arg;
    weir__block *block = *(weir__block **)items;
    weir_status status = weir__block_unpack(block);

    (void)count;
    if (status != WEIR_OK)
        return status;

    /* The records' ways have ended already. */
    weir__passage ended = weir__passage_to_end(spool->ledger, self);
    ended.block = block;
    weir__block_added(block, &ended.count);
    weir__ledger_fill(spool->ledger, self, block, 0);
    status = weir__passage_report(&ended);
    return status == WEIR_OK ? weir__ledger_let_go(spool->ledger, self, block) : status;
}

static weir_status rewind_spool(weir_instance *self, void *arg)
{
    weir__spool *spool = arg;

    return fseek(spool->file, 0, SEEK_SET) == 0 ? WEIR_OK : fail_run(self, "write");
}

static weir_status read_block(weir_instance *self, bool *ended, void *arg)
{
    weir__spool *spool = arg;
    weir__block *block;
    header head;

    *ended = fread(&head, sizeof head, 1, spool->file) != 1;
    if (*ended)
        return ferror(spool->file) ? fail_run(self, "read") : WEIR_OK;

    size_t size = head.input_size + head.packed_size;
    weir_status status = weir__ledger_admit_with_room(spool->ledger, self, &block);
    if (status == WEIR_OK)
        status = weir_block_reserve(&block->public, size);
    if (status != WEIR_OK)
        return status;
    if (head.hashes_size > 0 && weir_buffer_reserve(&block->hashes, head.hashes_size) == NULL)
        return WEIR_NO_MEMORY;
    if (fread(block->public.data, size, 1, spool->file) != 1 ||
        (head.hashes_size > 0 && fread(block->hashes.data, head.hashes_size, 1, spool->file) != 1))
        return fail_run(self, "read");
    block->hashes.size = head.hashes_size;
    block->start = head.start;
    block->public.size = size;
    block->public.note = block->public.data + head.input_size;
    block->public.file = head.file;
    block->public.consumed = head.consumed;
    block->from_step = head.from_step;
    return weir_emit(self, &block, 1);
}

weir_source weir__spool_source(weir__spool *spool)
{
    return (weir_source){.label = "(spool)",
                         .arg = spool,
                         .open = rewind_spool,
                         .read = read_block,
                         .decode = unpack_block,
                         .batch_size = 1};
}
