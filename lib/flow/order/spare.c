/* A run on many cores ends with many spare blocks, and giving their pages back would take one
 * thread as long as all its reading did. The tasks share only the list, under the ledger's lock. */
#include "ledger.h"

#include <weir/tasks.h>

enum { MOST_TASKS = 4, LEAST_INPUT_BYTES = 1 << 20 };

static void free_blocks(void *arg)
{
    weir__ledger *ledger = arg;

    for (;;) {
        pthread_mutex_lock(&ledger->lock);
        weir__block *block = ledger->spare;
        if (block != NULL)
            ledger->spare = block->next;
        pthread_mutex_unlock(&ledger->lock);
        if (block == NULL)
            return;
        weir__block_destroy(block);
    }
}

/* Without helpers, the blocks are left for weir__ledger_clear(). */
void weir__ledger_free_spare(weir__ledger *ledger, weir_context *context)
{
    weir_task each[MOST_TASKS];
    size_t bytes = 0;

    for (const weir__block *block = ledger->spare; block != NULL; block = block->next)
        bytes += block->capacity;

    weir_tasks *tasks =
        bytes >= LEAST_INPUT_BYTES ? weir_tasks_try_create(context, MOST_TASKS) : NULL;
    if (tasks == NULL)
        return;
    for (size_t i = 0; i < MOST_TASKS; i++) {
        each[i] = (weir_task){.run = free_blocks, .arg = ledger};
        weir_tasks_start(tasks, &each[i]);
    }
    for (size_t i = 0; i < MOST_TASKS; i++)
        weir_tasks_await(tasks, &each[i]);
    weir_tasks_destroy(tasks);
}
