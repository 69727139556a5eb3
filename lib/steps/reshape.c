#include "reshape.h"

#include <stdlib.h>
#include <string.h>

enum { PLANS = 64 };

typedef struct plan {
    const weir_columns *old, *new; /* `old` is NULL unless both last as long as the run */
    ptrdiff_t *from;
} plan;

weir_status weir__reshape_open(weir_context *context, void *self, void **worker)
{
    (void)context, (void)self;
    *worker = calloc(PLANS, sizeof(plan));
    return *worker != NULL ? WEIR_OK : WEIR_NO_MEMORY;
}

void weir__reshape_close(void *self, void *worker)
{
    plan *plans = worker;

    (void)self;
    for (size_t i = 0; i < PLANS; i++)
        free(plans[i].from);
    free(plans);
}

static weir_status make_plan(weir_context *context, void *self, weir__planner *planner, size_t more,
                             const weir_record *record, plan *made)
{
    const weir_columns *old = record->columns;
    size_t room = old->count + more + 1;
    weir__layout layout = {calloc(room, sizeof(weir_name)), calloc(room, sizeof(ptrdiff_t)),
                           old->count};
    weir_status status = WEIR_NO_MEMORY;

    free(made->from);
    *made = (plan){.from = layout.from};
    if (layout.names != NULL && layout.from != NULL) {
        for (size_t i = 0; i < old->count; i++) {
            layout.names[i] = old->names[i];
            layout.from[i] = (ptrdiff_t)i;
        }
        status = planner(context, self, old, &layout);
    }
    if (status == WEIR_OK) {
        made->new = weir_record_columns(record, layout.names, layout.count);
        if (made->new == NULL)
            status = WEIR_NO_MEMORY;
        else if (old->id != 0 && made->new->id != 0)
            made->old = old;
    }
    free(layout.names);
    return status;
}

weir_status weir__reshape(weir_context *context, void *self, weir__planner *planner, size_t more,
                          weir_record **records, size_t count)
{
    return weir__reshape_with(context, weir_context_worker(context), self, planner, more, records,
                              count);
}

weir_status weir__reshape_with(weir_context *context, void *worker, void *self,
                               weir__planner *planner, size_t more, weir_record **records,
                               size_t count)
{
    plan *plans = worker;
    weir_status status = WEIR_OK;

    for (size_t i = 0, end = 1; status == WEIR_OK && i < count; i = end++) {
        plan *known = &plans[records[i]->columns->id % PLANS];
        if (known->old != records[i]->columns)
            status = make_plan(context, self, planner, more, records[i], known);
        while (end < count && records[end]->columns == known->old)
            end++;
        if (status == WEIR_OK)
            status = weir_records_reshape(records + i, end - i, known->new, known->from);
        else if (status == WEIR_INVALID)
            status =
                weir_record_reject(context, records[i], "%s", weir_context_error(context)->message);
    }
    return status;
}

weir_status weir__paths_add(weir__paths *paths, const char *name)
{
    if (strchr(name, '.') != NULL)
        weir_buffer_append(&paths->columns, &(weir_column){.name = name}, sizeof(weir_column));
    return paths->columns.failed ? WEIR_NO_MEMORY : WEIR_OK;
}

weir_status weir__paths_add_all(weir__paths *paths, weir_texts names)
{
    weir_status status = WEIR_OK;

    for (size_t i = 0; status == WEIR_OK && i < names.count; i++)
        status = weir__paths_add(paths, names.items[i].text);
    return status;
}

void weir__paths_free(weir__paths *paths)
{
    weir_buffer_free(&paths->columns);
}

weir_status weir__paths_lift(const weir__paths *paths, bool removes, weir_record **records,
                             size_t count)
{
    weir_column *columns = (weir_column *)paths->columns.data;
    weir_status status = WEIR_OK;

    for (size_t at = 0; at < paths->columns.size / sizeof *columns; at++)
        for (size_t i = 0; status == WEIR_OK && i < count; i++)
            status = weir_record_lift_path(records[i], &columns[at], removes);
    return status;
}
