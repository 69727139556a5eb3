/* A run's memory never changes, so any thread may copy from it. A part is retired only when nothing
 * before its end is still to be copied, and the run's reader never looks back. Retired parts do not
 * overlap, and a run that has one stays mapped until every list is freed. */
#include "pieces.h"

#include "record/spill/spill.h"

typedef struct piece {
    weir__run *run; /* of which a task reads only `memory` */
    size_t from, to;
    size_t offset; /* of the copy */
} piece;

bool weir__pieces_add(weir__pieces *pieces, weir__run *run, size_t size, size_t offset)
{
    size_t from = (size_t)(run->at - run->memory);

    weir_buffer_append(&pieces->to_copy, &(piece){run, from, from + size, offset}, sizeof(piece));
    return !pieces->to_copy.failed;
}

static void give_back(weir__pieces *pieces, weir_spill *spill)
{
    const piece *all = (const piece *)pieces->to_free.data;

    for (size_t i = 0; i < pieces->to_free.size / sizeof *all; i++) {
        weir__spill_unmap_part(all[i].run->memory, all[i].from, all[i].to);
        weir_spill_release(spill, all[i].to - all[i].from);
    }
    pieces->to_free.size = 0;
}

void weir__pieces_copy(weir__pieces *pieces, weir_spill *spill, char *into)
{
    const piece *all = (const piece *)pieces->to_copy.data;

    give_back(pieces, spill);
    for (size_t i = 0; i < pieces->to_copy.size / sizeof *all; i++)
        memcpy(into + all[i].offset, all[i].run->memory + all[i].from, all[i].to - all[i].from);
}

void weir__pieces_retire(weir__pieces *pieces, weir_spill *spill)
{
    const piece *all = (const piece *)pieces->to_copy.data;

    for (size_t i = 0; i < pieces->to_copy.size / sizeof *all; i++) {
        weir__run *run = all[i].run;
        piece used = {run, run->freed, all[i].to - all[i].to % WEIR__SPILL_FREED_AT_ONCE, 0};

        if (all[i].to == run->size && run->freed == 0) {
            weir__run_free(run, spill);
        } else if (used.to > used.from) {
            weir_buffer_append(&pieces->to_free, &used, sizeof used);
            if (!pieces->to_free.failed)
                run->freed = used.to;
        }
    }
    pieces->to_copy.size = 0;
}

void weir__pieces_free(weir__pieces *pieces, weir_spill *spill)
{
    give_back(pieces, spill);
    weir_buffer_free(&pieces->to_copy);
    weir_buffer_free(&pieces->to_free);
}
