/* A spill's life, and its share of the budget.
 *
 * The counts guard no other data, so all are relaxed. A reservation adds first and looks
 * afterwards, so two that race cannot both pass the allowance; at worst both are refused. */
#include "spill.h"

#include "engine/sanitizer.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { LEAST_MAPPED = 128 << 10 };

weir_spill *weir__spill_create(weir__budget *budget, const weir_settings *settings)
{
    weir_spill *spill = malloc(sizeof *spill);

    if (spill == NULL)
        return NULL;
    *spill = (weir_spill){.budget = budget,
                          .limit = settings->max_memory,
                          .file = -1,
                          .keeps_raw = settings->rejects};
    pthread_mutex_init(&spill->lock, NULL);
    return spill;
}

void weir_spill_destroy(weir_spill *spill)
{
    if (spill == NULL)
        return;
    weir_spill_release(spill, spill->held);
    if (spill->file >= 0)
        close(spill->file);
    pthread_mutex_destroy(&spill->lock);
    free(spill);
}

size_t weir_spill_allowance(const weir_spill *spill)
{
    size_t own = atomic_load_explicit(&spill->held, memory_order_relaxed);
    size_t all = atomic_load_explicit(&spill->budget->held, memory_order_relaxed);
    size_t others = all > own ? all - own : 0;

    return others < spill->limit ? (spill->limit - others) / 4 * 3 : 0;
}

static size_t add(weir_spill *spill, size_t size)
{
    atomic_fetch_add_explicit(&spill->budget->held, size, memory_order_relaxed);
    return atomic_fetch_add_explicit(&spill->held, size, memory_order_relaxed) + size;
}

bool weir_spill_reserve(weir_spill *spill, size_t size)
{
    size_t held = add(spill, size);

    if (held <= weir_spill_allowance(spill))
        return true;
    weir_spill_release(spill, size);
    return false;
}

void weir_spill_charge(weir_spill *spill, size_t size)
{
    (void)add(spill, size);
}

void weir_spill_release(weir_spill *spill, size_t size)
{
    atomic_fetch_sub_explicit(&spill->held, size, memory_order_relaxed);
    atomic_fetch_sub_explicit(&spill->budget->held, size, memory_order_relaxed);
}

/* It does not ask for huge pages. On a virtual machine that gives free memory back to its host,
 * they were measured to cost more than they save. */
void *weir_spill_map(size_t size)
{
    if (size < LEAST_MAPPED)
        return calloc(1, size > 0 ? size : 1);

    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return memory != MAP_FAILED ? memory : NULL;
}

void weir_spill_unmap(void *memory, size_t size)
{
    if (size < LEAST_MAPPED)
        free(memory);
    else if (memory != NULL)
        (void)munmap(memory, size);
}

/* The thread sanitizer does not see mremap(). It would take a thread's writes to memory that has
 * moved for races with whichever thread had those addresses before, so under it this copies. */
void *weir_spill_remap(void *memory, size_t size, size_t larger)
{
    if (size < LEAST_MAPPED || __tsan_acquire != NULL) {
        void *copy = weir_spill_map(larger);
        if (copy != NULL && memory != NULL) {
            memcpy(copy, memory, size);
            weir_spill_unmap(memory, size);
        }
        return copy;
    }

    memory = mremap(memory, size, larger, MREMAP_MAYMOVE);
    return memory != MAP_FAILED ? memory : NULL;
}

/* Returns the size of the whole pages in the part, or 0 if the system refuses. */
static size_t advise(char *part, size_t size, int advice)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE), skipped = -(uintptr_t)part % page;

    size = size > skipped ? (size - skipped) / page * page : 0;
    return size > 0 && madvise(part + skipped, size, advice) == 0 ? size : 0;
}

void weir_spill_populate(void *part, size_t size)
{
#ifdef MADV_POPULATE_WRITE
    (void)advise(part, size, MADV_POPULATE_WRITE);
#else
    (void)part, (void)size;
#endif
}

size_t weir__spill_unmap_part(char *part, size_t size)
{
    return advise(part, size, MADV_DONTNEED);
}
