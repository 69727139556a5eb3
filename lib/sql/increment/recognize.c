/* Finding a source's cursor among the positions that a target has stored. */
#include "increment.h"

#include <stdlib.h>
#include <string.h>

/* How long to wait for open transactions. If they hold back a first run's horizon, its window must
 * remember every row, so a first run waits longer. */
enum { FIRST_WAIT_MS = 1000, LATER_WAIT_MS = 200 };

static const char prefix[] = "cursor:";

static bool read_identity(const char *text, weir__increment_identity *identity)
{
    uint64_t *const parts[] = {&identity->source, &identity->column, &identity->name,
                               &identity->table, &identity->shape};

    if (strncmp(text, prefix, strlen(prefix)) != 0)
        return false;
    text += strlen(prefix);
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++, text = weir__next_word(text))
        *parts[i] = strtoull(text, NULL, 16);
    return true;
}

static bool is_same_source(const weir__increment_identity *a, const weir__increment_identity *b)
{
    return a->name != 0 && b->name != 0 ? a->name == b->name : a->source == b->source;
}

/* Whether one may be the other after an edit of the job, or after the database has moved. */
static bool may_be_edit(const weir__increment_identity *a, const weir__increment_identity *b)
{
    if (a->name != 0 || b->name != 0)
        return is_same_source(a, b);
    return a->table == 0 || b->table == 0 || a->table == b->table;
}

static uint64_t hash_record(const void *arg, const weir_record *record)
{
    const weir__increment *self = arg;

    return weir__row_window_hash(self->hashed, self->columns->count, record->values,
                                 self->knows_key);
}

static weir_status take(weir_context *context, weir__increment *self, weir_stored_position *stored,
                        size_t index, const weir__increment_identity *identity,
                        weir_input_match *match)
{
    stored[index].is_taken = true;
    match->likeness = WEIR_INPUT_GROWN;
    match->stored = index;
    self->is_edited |= identity->source != self->identity.source;
    self->some_append |= stored[index].would_double;
    self->some_update |= stored[index].updates || !stored[index].would_double;
    if (!stored[index].would_double || !weir_position_is_pending(&stored[index].position) ||
        identity->shape == self->identity.shape || weir_context_settings(context)->carry_on)
        return WEIR_OK;
    return weir_context_fail(context,
                             "the source's columns have changed since a run stopped after %ju "
                             "rows, so those cannot be recognised; finish that run with the old "
                             "columns, or --continue loads those rows once more",
                             (uintmax_t)stored[index].position.records);
}

/* With no cursor of its own the source starts from the top. That is right for another source, and
 * doubles the rows of one that was edited, so the user must say which it is. */
static weir_status mind_others(weir_context *context, weir__increment *self,
                               weir_stored_position *stored, size_t count, weir_input_match *match)
{
    weir__increment_identity identity, found = {0};
    size_t candidates = 0, last = 0;

    for (size_t i = 0; i < count; i++) {
        if (!stored[i].is_taken && stored[i].would_double &&
            read_identity(stored[i].position.identity, &identity) &&
            may_be_edit(&identity, &self->identity)) {
            candidates++;
            last = i;
            found = identity;
        }
    }
    if (candidates == 0)
        return WEIR_OK;

    bool can_go_on = candidates == 1 && found.column == self->identity.column;
    if (can_go_on && weir_context_settings(context)->carry_on)
        return take(context, self, stored, last, &found, match);
    return weir_context_fail(
        context,
        "the target holds increments of %s, and the source's %s has changed since; %s--again loads "
        "all rows once more, and if this is a second source, give incremental a name",
        stored[last].position.name,
        found.column == self->identity.column ? "database, user, table or query"
                                              : "incremental column",
        can_go_on ? "--continue goes on from that cursor, " : "");
}

weir_status weir__increment_recognize(weir_context *context, weir__increment *self,
                                      weir_stored_position *stored, size_t count,
                                      weir_input_match *match)
{
    const weir__increment_identity *own = &self->identity;
    weir__increment_identity identity;
    weir_status status = WEIR_OK;

    *match = (weir_input_match){.name = self->title,
                                .identity =
                                    weir_pool_format(&self->pool, "%s%016jx %016jx %jx %jx %jx",
                                                     prefix, (uintmax_t)own->source,
                                                     (uintmax_t)own->column, (uintmax_t)own->name,
                                                     (uintmax_t)own->table, (uintmax_t)own->shape),
                                .hash_record = hash_record,
                                .arg = self};
    if (match->identity == NULL)
        return WEIR_NO_MEMORY;
    for (size_t i = 0; i < count && match->likeness == WEIR_INPUT_NEW; i++)
        if (!stored[i].is_taken && read_identity(stored[i].position.identity, &identity) &&
            is_same_source(&identity, own) && identity.column == own->column)
            status = take(context, self, stored, i, &identity, match);
    if (match->likeness == WEIR_INPUT_NEW)
        status = mind_others(context, self, stored, count, match);
    if (status != WEIR_OK || self->is_stored)
        return status;

    /* The outlook is taken here because this is the source's last call before a target begins its
     * transaction. */
    unsigned wait_ms = match->likeness == WEIR_INPUT_NEW ? FIRST_WAIT_MS : LATER_WAIT_MS;
    self->is_stored = true;
    return weir__horizon_outlook_take(
        context, &self->relation,
        (weir__horizon_outlook_request){self->is_timestamp, self->options.hold_back ? wait_ms : 0},
        &self->outlook);
}
