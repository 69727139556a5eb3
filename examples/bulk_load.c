/* Loads orders into a target of our own, which encodes them on all cores and is all-or-nothing. */
#include <inttypes.h>
#include <stdio.h>
#include <weir/weir.h>

enum { ORDERS = 100000, MOST_REJECTS = 10 };

typedef struct {
    int id, cents;
} order;

/* Stands in for a database. */
typedef struct {
    weir_buffer transaction;
    size_t committed_bytes;
} database;

static weir_status read_orders(weir_instance *self, bool *ended, void *arg)
{
    int *last_id = arg;
    order orders[1000];

    for (size_t i = 0; i < 1000; i++) {
        int id = ++*last_id;
        orders[i] = (order){id, id % 40000 == 0 ? -1 : id % 997};
    }
    *ended = *last_id == ORDERS;
    return weir_emit(self, orders, 1000);
}

static weir_status check_prices(weir_instance *self, void *items, size_t count, void *arg)
{
    order *orders = items;
    size_t kept = 0;

    (void)arg;
    for (size_t i = 0; i < count; i++) {
        if (orders[i].cents < 0)
            weir_reject(self, &orders[i], "the price is negative");
        else
            orders[kept++] = orders[i];
    }
    return weir_forward(self, kept);
}

static weir_status encode_rows(weir_instance *self, void *items, size_t count, weir_buffer *rows,
                               void *arg)
{
    const order *orders = items;

    (void)self, (void)arg;
    for (size_t i = 0; i < count; i++)
        weir_buffer_printf(rows, "%d\t%d\n", orders[i].id, orders[i].cents);
    return WEIR_OK;
}

static weir_status write_rows(weir_instance *self, void *items, size_t count,
                              const weir_buffer *rows, void *arg)
{
    database *db = arg;

    (void)items, (void)count;
    weir_buffer_append(&db->transaction, rows->data, rows->size);
    return db->transaction.failed ? weir_fail(self, "the database is full") : WEIR_OK;
}

static weir_status count_batch(weir_instance *self, const void *items, size_t count, void *arg)
{
    (void)items, (void)count, (void)arg;
    return weir_count(self, "batches", 1);
}

static weir_status validate(weir_instance *self, const weir_target *target,
                            const weir_counts *counts, void *arg)
{
    (void)arg;
    printf("%s: %" PRIu64 " of %" PRIu64 " orders\n", target->label, counts->written, counts->read);
    return counts->rejected > MOST_REJECTS ? weir_fail(self, "too many bad orders") : WEIR_OK;
}

static weir_status commit_or_roll_back(weir_instance *self, bool keep, void *arg)
{
    database *db = arg;

    (void)self;
    db->committed_bytes = keep ? db->transaction.size : 0;
    weir_buffer_free(&db->transaction);
    return WEIR_OK;
}

int main(void)
{
    int last_id = 0;
    database db = {0};
    const weir_segment shape = WEIR_PROCESS("check", check_prices, .workers = WEIR_ALL_WORKERS);
    const weir_source source = weir_callback_source(read_orders, &last_id);
    const weir_target target = {.label = "database",
                                .arg = &db,
                                .batch_size = 5000,
                                .encode = encode_rows,
                                .write = write_rows,
                                .on_write = count_batch,
                                .validate = validate,
                                .close = commit_or_roll_back};
    weir_error error;
    weir_instance *load = weir_init(&shape, &(weir_options){.item_size = sizeof(order)}, &error);

    if (load == NULL) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    if (weir_run(load, &source, 1, &target, 1) != WEIR_OK)
        fprintf(stderr, "%s\n", weir_last_error(load)->message);

    weir_bottleneck bottleneck;
    weir_find_bottleneck(load, &bottleneck);
    printf("%zu bytes in %" PRIu64 " batches\n%s\n", db.committed_bytes,
           weir_stats_counter(weir_stats_of(load), "batches"), bottleneck.advice);
    weir_destroy(load);
    return db.committed_bytes > 0 ? 0 : 1;
}
