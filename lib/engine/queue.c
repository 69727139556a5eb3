#include "queue.h"

#include "frontier.h"
#include "wake.h"

#include <sched.h>
#include <string.h>

/* Items share a chunk, and so a time of arrival, only within this fraction of their linger. */
enum { LINGER_SLICES = 16 };

/* A linger this long may end a kernel tick early, to spare each send an exact clock. */
enum { LONG_LINGER_NS = 100 * NS_PER_MS };

enum { PREFETCH_BYTES = 2048, PREFETCH_STEP = 64 };

/* For plain x86-64, compilers turn the builtin into a prefetch for reading, which does not help. */
static void prefetch_for_writing(const char *at)
{
#ifdef __x86_64__
    __asm__("prefetchw %0" : : "m"(*at));
#else
    __builtin_prefetch(at, 1);
#endif
}

static _Atomic uint64_t *occupied_word(const weir_instance *process)
{
    return &process->pipeline->occupied[process->position / 64];
}

static uint64_t occupied_bit(const weir_instance *process)
{
    return UINT64_C(1) << process->position % 64;
}

static bool is_output(const weir_instance *instance)
{
    return instance == instance->pipeline->output;
}

/* Each of these two returns whether it changed anything. */
static bool mark_occupied(const weir_instance *process)
{
    if (atomic_load(occupied_word(process)) & occupied_bit(process))
        return false;
    atomic_fetch_or(occupied_word(process), occupied_bit(process));
    return true;
}

static bool start_linger(weir_instance *process, uint64_t arrived_ns)
{
    uint64_t none = 0;

    return process->linger_ns != 0 && atomic_load(&process->queue.due_ns) == 0 &&
           atomic_compare_exchange_strong(&process->queue.due_ns, &none,
                                          arrived_ns + process->linger_ns);
}

static uint64_t arrival_time(const weir_instance *to)
{
    if (to->linger_ns == 0)
        return 0;
    return to->linger_ns >= LONG_LINGER_NS ? weir__rough_now_ns() : weir__now_ns();
}

/*
 * Returns whether the items may make the process runnable. If they do not fill its first batch or
 * start its queue, whoever did that, or takes from it next, will see them.
 */
static bool count_in(weir_instance *to, size_t count, uint64_t arrived_ns)
{
    uint64_t earlier = atomic_fetch_add(&to->queue.in, count);

    if (is_output(to)) {
        weir__announce_output(to->pipeline);
        return false;
    }

    bool marked = mark_occupied(to);
    bool timed = start_linger(to, arrived_ns);
    bool first = weir__frontier_pull_back(to->pipeline, to->position);
    uint64_t taken = atomic_load(&to->queue.taken);
    size_t batch_size = atomic_load(&to->batch_size);
    return marked || timed || first || earlier <= taken ||
           (earlier - taken < batch_size && earlier - taken + count >= batch_size);
}

static void count_out(weir_instance *from, size_t count)
{
    atomic_fetch_add(&from->queue.taken, count);
    if (is_output(from) || from->has_chores || weir__queued(from) > 0)
        return;

    /* A sender that counts meanwhile either finds the bit clear or is seen here. */
    atomic_fetch_and(occupied_word(from), ~occupied_bit(from));
    if (weir__queued(from) > 0)
        mark_occupied(from);
}

void weir__queue_watch(const weir_instance *process)
{
    mark_occupied(process);
}

bool weir__step_to_occupied(const weir__pipeline *pipeline, size_t *place, size_t first)
{
    while (*place > first) {
        size_t last = *place - 1;
        uint64_t bits = atomic_load(&pipeline->occupied[last / 64]) << (63 - last % 64);

        if (bits != 0) {
            *place = last - (size_t)__builtin_clzll(bits);
            return *place >= first;
        }
        *place = last - last % 64;
    }
    return false;
}

static void append(weir__queue *queue, weir__chunk *chunk)
{
    chunk->next = NULL;
    if (queue->tail == NULL)
        queue->head = chunk;
    else
        queue->tail->next = chunk;
    queue->tail = chunk;
    queue->held += chunk->count;
}

static void prepend(weir__queue *queue, weir__chunk *chunk)
{
    if (queue->head == NULL)
        queue->tail = chunk;
    chunk->next = queue->head;
    queue->head = chunk;
    queue->held += chunk->count;
}

static weir__chunk *remove_head(weir__queue *queue)
{
    weir__chunk *chunk = queue->head;

    queue->head = chunk->next;
    if (queue->head == NULL)
        queue->tail = NULL;
    queue->held -= chunk->count;
    chunk->next = NULL;
    return chunk;
}

/* Empties a stack into the private list, oldest chunk first. */
static void absorb(weir__queue *queue, weir__stack *stack,
                   void (*place)(weir__queue *queue, weir__chunk *chunk))
{
    for (weir__chunk *oldest = weir__chunks_pop_all(stack); oldest != NULL;) {
        weir__chunk *chunk = oldest;
        oldest = chunk->next;
        place(queue, chunk);
    }
}

void weir__queue_absorb_front(weir__queue *queue)
{
    absorb(queue, &queue->front, prepend);
}

bool weir__queue_try_lock(weir__queue *queue)
{
    /* Acquire pairs with the release in weir__queue_unlock(), and protects the private list. */
    if (atomic_exchange_explicit(&queue->locked, true, memory_order_acquire))
        return false;
    weir__received(&queue->locked);
    absorb(queue, &queue->back, append);
    weir__queue_absorb_front(queue);
    return true;
}

void weir__queue_lock(weir__queue *queue)
{
    while (!weir__queue_try_lock(queue))
        sched_yield();
}

void weir__queue_unlock(weir__queue *queue)
{
    weir__given(&queue->locked);
    atomic_store_explicit(&queue->locked, false, memory_order_release);
}

/* Under the flag: a last chunk with room for `bytes`, or NULL if there is no memory. */
static weir__chunk *open_tail(weir_instance *to, weir__cache *cache, size_t bytes, uint64_t now_ns)
{
    weir__chunk *tail = to->queue.tail;

    if (tail != NULL && now_ns <= tail->arrived_ns + to->linger_ns / LINGER_SLICES) {
        if ((tail->begin + tail->count) * to->items.size + bytes <= weir__chunk_bytes(tail))
            return tail;
        bytes = weir__most(bytes, weir__least(2 * weir__chunk_bytes(tail), CHUNK_BYTES));
    }

    tail = weir__chunk_get(&to->pipeline->depot, cache, bytes);
    if (tail != NULL) {
        tail->arrived_ns = now_ns;
        append(&to->queue, tail);
    }
    return tail;
}

/*
 * Another core probably had this chunk last, and the atomic count after each add waits until the
 * add's cache lines have arrived. So each small add asks for those of a later one.
 */
static void prepare_next_adds(const weir__chunk *chunk, size_t used, size_t bytes)
{
    size_t first = used + PREFETCH_BYTES;

    if (bytes > PREFETCH_BYTES || first + bytes > weir__chunk_bytes(chunk))
        return;
    for (size_t at = first; at < first + bytes; at += PREFETCH_STEP)
        prefetch_for_writing(chunk->bytes + at);
}

weir__added weir__queue_add(weir_instance *to, weir__cache *cache, const void *items, size_t count)
{
    weir__queue *queue = &to->queue;
    size_t bytes = count * to->items.size;
    uint64_t now_ns = arrival_time(to);
    bool locked = bytes < CHUNK_BYTES / 4 && weir__queue_try_lock(queue);
    weir__chunk *chunk = locked ? open_tail(to, cache, bytes, now_ns)
                                : weir__chunk_get(&to->pipeline->depot, cache, bytes);
    weir__added added = ADDED_NOTHING;

    if (chunk != NULL) {
        char *end = weir__chunk_item(chunk, chunk->count, to->items.size);

        prepare_next_adds(chunk, (size_t)(end - chunk->bytes), bytes);
        memcpy(end, items, bytes);
        chunk->count += count;
        added = count_in(to, count, now_ns) ? ADDED_WORK : ADDED_QUIETLY;
        if (locked) {
            queue->held += count;
        } else {
            chunk->arrived_ns = now_ns;
            weir__stack_push(&queue->back, &chunk->link);
        }
    }
    if (locked)
        weir__queue_unlock(queue);
    return added;
}

static void push(weir_instance *to, weir__stack *stack, weir__chunk *chunk)
{
    chunk->arrived_ns = arrival_time(to);
    count_in(to, chunk->count, chunk->arrived_ns);
    weir__stack_push(stack, &chunk->link);
}

void weir__queue_push(weir_instance *to, weir__cache *cache, weir__chunk *chunk)
{
    /* What a filter leaves is copied, or a few items could pin a great deal of memory. */
    bool sparse = chunk->count * to->items.size < weir__chunk_bytes(chunk) / 4;

    if (sparse && weir__queue_add(to, cache, weir__chunk_item(chunk, 0, to->items.size),
                                  chunk->count) != ADDED_NOTHING)
        weir__chunk_put(&to->pipeline->depot, cache, chunk);
    else
        push(to, &to->queue.back, chunk);
}

void weir__queue_push_front(weir_instance *to, weir__chunk *chunk)
{
    push(to, &to->queue.front, chunk);
}

static void copy_front(weir_instance *from, weir__cache *cache, char *items, size_t count)
{
    weir__queue *queue = &from->queue;
    size_t size = from->items.size;

    while (count > 0) {
        weir__chunk *head = queue->head;
        size_t part = weir__least(count, head->count);

        memcpy(items, weir__chunk_item(head, 0, size), part * size);
        items += part * size;
        count -= part;
        head->begin += part;
        head->count -= part;
        queue->held -= part;
        if (head->count == 0)
            weir__chunk_put(&from->pipeline->depot, cache, remove_head(queue));
    }
}

weir__chunk *weir__queue_take(weir_instance *from, weir__cache *cache, size_t count,
                              size_t batch_size)
{
    size_t first = from->queue.head->count;

    /* A chunk whose batches line up moves on uncopied, unless it is too small to be worth a run. */
    if (first == count || (first < count && first >= count / 4 && first % batch_size == 0)) {
        count_out(from, first);
        return remove_head(&from->queue);
    }

    weir__chunk *chunk = weir__chunk_get(&from->pipeline->depot, cache, count * from->items.size);
    if (chunk != NULL) {
        count_out(from, count);
        copy_front(from, cache, chunk->bytes, count);
        chunk->count = count;
    }
    return chunk;
}

void weir__queue_renew_linger(weir_instance *process)
{
    weir__queue *queue = &process->queue;
    uint64_t oldest_ns = NEVER;

    /* A full batch runs whatever the time, and its claim comes here again. */
    bool part_filled = queue->held < atomic_load(&process->batch_size);
    for (weir__chunk *chunk = queue->head; chunk != NULL; chunk = part_filled ? chunk->next : NULL)
        if (chunk->arrived_ns < oldest_ns)
            oldest_ns = chunk->arrived_ns;

    atomic_store(&queue->due_ns, oldest_ns == NEVER ? 0 : oldest_ns + process->linger_ns);
    if (oldest_ns == NEVER && weir__queued(process) > 0)
        start_linger(process, weir__now_ns()); /* Their sender saw the old time, and left it. */
}

/* Takes the flag once `wanted` items, or all that have been counted, have also been pushed. */
static size_t lock_with(weir_instance *from, size_t wanted)
{
    for (;; sched_yield()) {
        weir__queue_lock(&from->queue);
        size_t count = weir__least(wanted, weir__queued(from));
        if (from->queue.held >= count)
            return count;
        weir__queue_unlock(&from->queue);
    }
}

size_t weir__queue_copy_out(weir_instance *from, void *items, size_t capacity)
{
    size_t count = lock_with(from, capacity);

    count_out(from, count);
    copy_front(from, NULL, items, count);
    weir__queue_unlock(&from->queue);
    return count;
}

void weir__queue_discard(weir_instance *from)
{
    size_t count = lock_with(from, SIZE_MAX);
    weir__chunk *next = from->queue.head;

    from->queue.head = from->queue.tail = NULL;
    from->queue.held = 0;
    atomic_fetch_add(&from->queue.taken, count);
    weir__queue_unlock(&from->queue);

    while (next != NULL) {
        weir__chunk *chunk = next;
        next = chunk->next;
        weir__drop(&from->items, weir__chunk_item(chunk, 0, from->items.size), chunk->count);
        weir__chunk_put(&from->pipeline->depot, NULL, chunk);
    }
}
