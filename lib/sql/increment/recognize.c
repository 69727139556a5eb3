/* Finding a source's cursor among the positions that a target has stored.
 *
 * To go on from another job's cursor would lose rows, and to start from the top after an edit would
 * double them. So a cursor is taken only if it is surely this job's, and an append that may have
 * been edited asks. */
#include "increment.h"

#include <stdlib.h>
#include <string.h>

/* How long to wait for open transactions. If they hold back a first run's horizon, its window must
 * remember every row, so a first run waits longer. */
enum { FIRST_WAIT_MS = 1000, LATER_WAIT_MS = 200 };

static const char prefix[] = "cursor:";

static bool read_identity(const char *text, weir__increment_identity *identity)
{
    uint64_t *const parts[] = {
        &identity->source,          &identity->column, &identity->name,
        &identity->table,           &identity->shape,  &identity->treatment.filter,
        &identity->treatment.whole, &identity->file};

    if (strncmp(text, prefix, strlen(prefix)) != 0)
        return false;
    text += strlen(prefix);
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++, text = weir__next_word(text))
        *parts[i] = strtoull(text, NULL, 16);
    return true;
}

static const char *spell_identity(weir_pool *pool, const weir__increment_identity *own)
{
    return weir_pool_format(
        pool, "%s%016jx %016jx %jx %jx %jx %jx %jx %jx", prefix, (uintmax_t)own->source,
        (uintmax_t)own->column, (uintmax_t)own->name, (uintmax_t)own->table, (uintmax_t)own->shape,
        (uintmax_t)own->treatment.filter, (uintmax_t)own->treatment.whole, (uintmax_t)own->file);
}

/* How sure it is that a cursor was stored by this job, if its column is left aside. */
typedef enum kinship { UNRELATED, SAME_FILTER, SAME_JOB, SAME_NAME } kinship;

/* For a cursor that was stored without its filter. A job whose parameters differ each night is
 * never the very job that stored it. */
static kinship judge_without_filter(const weir__increment_identity *own, bool is_own)
{
    if (is_own)
        return SAME_JOB;
    return own->treatment.filter == 0 || own->treatment.has_other_params ? SAME_FILTER : UNRELATED;
}

static kinship find_kinship(const weir__increment_identity *own,
                            const weir__increment_identity *old, bool is_own)
{
    if (own->name != 0 && old->name != 0)
        return own->name == old->name ? SAME_NAME : UNRELATED;
    if (own->source != old->source)
        return UNRELATED;
    if (old->file == 0)
        return judge_without_filter(own, is_own);
    if (own->treatment.whole == old->treatment.whole)
        return SAME_JOB;
    /* Steps that keep every row were edited, unless they stand in another file. */
    return own->treatment.filter == old->treatment.filter && own->file == old->file ? SAME_FILTER
                                                                                    : UNRELATED;
}

/* Whether a cursor may be this job's from before an edit, or before the database moved. */
static bool may_be_edit(const weir__increment_identity *own, const weir__increment_identity *old,
                        bool is_own, bool carries_on)
{
    if (own->name == 0 && old->name == 0)
        return own->table == 0 || old->table == 0 || own->table == old->table;
    /* A new name stands for a second job, unless the cursor does not tell whose it is, or the user
     * says that the job in this file goes on. */
    if (old->name == 0 && own->source == old->source &&
        (old->file == 0 || (carries_on && own->file == old->file)))
        return true;
    return find_kinship(own, old, is_own) != UNRELATED;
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

/* The stored cursor that fits best, and how many fit as well as it does. */
typedef struct candidate {
    size_t index, count;
    unsigned fit;
    weir__increment_identity identity;
} candidate;

static void offer(candidate *best, size_t index, const weir__increment_identity *identity,
                  unsigned fit)
{
    if (best->count == 0 || fit > best->fit)
        *best = (candidate){index, 1, fit, *identity};
    else
        best->count += fit == best->fit;
}

static weir_status refuse_change(weir_context *context, const weir__increment_identity *own,
                                 const weir__increment_identity *old, const char *title,
                                 bool can_go_on)
{
    if (own->column == old->column && own->source == old->source)
        return weir_context_fail(
            context,
            "the target holds increments of %s from a job with another filter, whose cursor may "
            "have passed rows that this one wants; %s; if this is a second job, %s",
            title,
            can_go_on ? "if you have edited the job, --continue goes on from that cursor, and a "
                        "name on incremental keeps it through later changes"
                      : "to edit one of several such jobs, first run it unchanged with a name",
            own->name == 0 ? "give incremental a name" : "give --again once");
    return weir_context_fail(
        context,
        "the target holds increments of %s, and the source's %s has changed since; %s--again loads "
        "all rows once more, and if this is a second source, give incremental a name",
        title, own->column == old->column ? "database, user, table or query" : "incremental column",
        can_go_on ? "--continue goes on from that cursor, " : "");
}

/* With no cursor of its own the source starts from the top. That is right for another job, and
 * doubles the rows of one that was edited, so the user must say which it is. An upsert need not
 * ask, but it takes the answer, since all of a document's targets must go on from one place. */
static weir_status mind_edit(weir_context *context, weir__increment *self,
                             weir_stored_position *stored, const candidate *edited,
                             weir_input_match *match)
{
    const weir__increment_identity *own = &self->identity, *old = &edited->identity;
    const weir_stored_position *position = &stored[edited->index];
    bool can_go_on = edited->count == 1 && old->column == own->column;

    if (can_go_on && weir_context_settings(context)->carry_on &&
        (position->would_double || old->source == own->source))
        return take(context, self, stored, edited->index, old, match);
    return position->would_double
               ? refuse_change(context, own, old, position->position.name, can_go_on)
               : WEIR_OK;
}

static weir_status find_cursor(weir_context *context, weir__increment *self,
                               weir_stored_position *stored, size_t count, weir_input_match *match)
{
    const weir__increment_identity *own = &self->identity;
    candidate sure = {0}, edited = {0};

    for (size_t i = 0; i < count; i++) {
        weir__increment_identity old;
        if (stored[i].is_taken || !read_identity(stored[i].position.identity, &old))
            continue;

        kinship kin = find_kinship(own, &old, stored[i].is_own);
        if (kin != UNRELATED && old.column == own->column)
            offer(&sure, i, &old, kin);
        else if (may_be_edit(own, &old, stored[i].is_own, weir_context_settings(context)->carry_on))
            offer(&edited, i, &old, old.file == own->file);
    }
    if (sure.count > 0)
        return take(context, self, stored, sure.index, &sure.identity, match);
    return edited.count > 0 ? mind_edit(context, self, stored, &edited, match) : WEIR_OK;
}

weir_status weir__increment_recognize(weir_context *context, weir__increment *self,
                                      weir_stored_position *stored, size_t count,
                                      weir_input_match *match)
{
    self->identity.treatment = weir_source_treatment(context);
    *match = (weir_input_match){.name = self->title,
                                .identity = spell_identity(&self->pool, &self->identity),
                                .lacks_key = !self->knows_key,
                                .hash_record = hash_record,
                                .arg = self};
    if (match->identity == NULL)
        return WEIR_NO_MEMORY;

    weir_status status = find_cursor(context, self, stored, count, match);
    if (status != WEIR_OK || self->is_stored)
        return status;

    /* The outlook is taken here because this is the source's last call before a target begins its
     * transaction. */
    unsigned wait_ms = match->likeness == WEIR_INPUT_NEW ? FIRST_WAIT_MS : LATER_WAIT_MS;
    self->is_stored = true;
    return weir__horizon_outlook_take(
        context, &self->relation,
        (weir__horizon_outlook_request){self->is_timestamp, self->overlap,
                                        self->options.hold_back ? wait_ms : 0},
        &self->outlook);
}
