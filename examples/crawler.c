/* Crawls a graph of pages: links are injected at the start, and a failed fetch is recycled. */
#include <stdio.h>
#include <weir/weir.h>

enum { PAGES = 10000, MOST_ATTEMPTS = 3 };

typedef struct {
    unsigned page, attempts;
} visit;

/* A serial process, so `seen` needs no lock. */
static weir_status skip_seen(weir_instance *self, void *items, size_t count, void *arg)
{
    visit *visits = items;
    bool *seen = arg;
    size_t kept = 0;

    for (size_t i = 0; i < count; i++) {
        if (!seen[visits[i].page])
            visits[kept++] = visits[i];
        seen[visits[i].page] = true;
    }
    return weir_forward(self, kept);
}

/* Stands in for a server that makes every seventh page wait for a second try. */
static bool download(visit visit)
{
    return visit.page % 7 != 0 || visit.attempts > 1;
}

static weir_status fetch(weir_instance *self, void *items, size_t count, void *arg)
{
    visit *visits = items;

    (void)arg;
    for (visit *at = visits; at < visits + count; at++) {
        at->attempts++;
        if (download(*at)) {
            weir_emit(self, at, 1);
        } else if (at->attempts < MOST_ATTEMPTS) {
            weir_count(self, "retries", 1);
            weir_recycle(self, at, 1);
        } else {
            weir_reject(self, at, "page %u does not answer", at->page);
        }
    }
    return WEIR_OK;
}

static weir_status follow_links(weir_instance *self, void *items, size_t count, void *arg)
{
    const visit *visits = items;

    (void)arg;
    for (size_t i = 0; i < count; i++) {
        const visit links[] = {{2 * visits[i].page % PAGES, 0},
                               {(2 * visits[i].page + 1) % PAGES, 0}};
        weir_inject(self, links, 2);
    }
    return weir_forward(self, count);
}

int main(void)
{
    static bool seen[PAGES];
    const weir_segment shape = {
        .label = "crawl",
        .batch_size = 16,
        WEIR_CHILDREN(WEIR_PROCESS("skip seen", skip_seen, .arg = seen),
                      WEIR_PROCESS("fetch", fetch, .blocking = true, .workers = 8),
                      WEIR_PROCESS("follow links", follow_links, .workers = WEIR_ALL_WORKERS)),
    };
    weir_error error;
    weir_instance *crawler = weir_init(&shape, &(weir_options){.item_size = sizeof(visit)}, &error);

    if (crawler == NULL) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    weir_enqueue(crawler, &(visit){.page = 1}, 1);
    if (weir_flush(crawler) != WEIR_OK)
        fprintf(stderr, "%s\n", weir_last_error(crawler)->message);

    size_t visited = weir_ready(crawler);
    printf("%zu pages, %llu retries\n", visited,
           (unsigned long long)weir_stats_counter(weir_stats_of(crawler), "retries"));
    weir_destroy(crawler);
    return visited == PAGES ? 0 : 1;
}
