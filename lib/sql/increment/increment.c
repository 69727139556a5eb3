/* One run of an increment: from the last cursor, through the rows, to the next cursor. */
#include "increment.h"

#include <math.h>

/* The words of the last run's cursor. */
typedef struct old_cursor {
    weir__bound floor, newest;
    const char *transactions, *window, *leaps;
} old_cursor;

static old_cursor read_cursor(const char *text)
{
    const char *newest = weir__next_word(text), *transactions = weir__next_word(newest);
    const char *window = weir__next_word(transactions), *leaps = window;

    for (size_t i = 0; i < WEIR__WINDOW_WORDS; i++)
        leaps = weir__next_word(leaps);
    return (old_cursor){weir__bound_read(text), weir__bound_read(newest), transactions, window,
                        leaps};
}

/* Checks that the column's values have not gone back. A sequence that has, as after a restore,
 * gives new rows numbers below the floor, and they would be missed. Times are exempt, because
 * restoring a table does not set the clock back. */
static weir_status check_course(weir_context *context, const weir__increment *self, old_cursor *old)
{
    const weir__bound *newest = &self->outlook.newest;
    char floor[WEIR_VALUE_ROOM + 1], now[WEIR_VALUE_ROOM + 1];

    if (!weir__bound_exists(&old->floor) || !weir__bound_exists(newest))
        return WEIR_OK;

    bool is_alike = weir__bounds_are_alike(&old->floor, newest);
    if (is_alike && (weir__bound_is_time(newest) || !weir__bound_is_below(newest, &old->floor)))
        return WEIR_OK;
    weir__bound_print(&old->floor, floor);
    weir__bound_print(newest, now);
    if (!self->some_append) {
        weir_context_note(
            context, "column \"%s\" ends at %s and the cursor was at %s, so all rows were read",
            self->relation.column, now, floor);
        *old = read_cursor("");
        return WEIR_OK;
    }
    if (is_alike && weir_context_settings(context)->carry_on)
        return WEIR_OK;
    return weir_context_fail(context,
                             "column \"%s\" now ends at %s, but the cursor is at %s, so new rows "
                             "cannot be told from loaded ones; %s--again loads all rows once more",
                             self->relation.column, now, floor,
                             is_alike ? "--continue takes all as loaded, " : "");
}

/* Rows that have come into a leap's gap lie before the floor. An upsert goes back for them. An
 * append cannot, as it no longer knows which of the rows around them it has loaded. */
static weir_status check_leaps(weir_context *context, weir__increment *self, old_cursor *old)
{
    char from[WEIR_VALUE_ROOM + 1], to[WEIR_VALUE_ROOM + 1];
    weir__leap filled = {0};
    weir_status status =
        weir__leaps_recall(context, &self->leaps, old->leaps, &self->relation, &filled);

    if (status != WEIR_OK || !weir__bound_exists(&filled.from))
        return status;
    if (!self->some_append)
        old->floor = weir__bound_less(filled.from, self->overlap);
    if (!self->some_append || weir_context_settings(context)->carry_on)
        return WEIR_OK;
    return weir_context_fail(
        context,
        "column \"%s\" leapt from %s to %s and the cursor followed it, but new "
        "rows have since come between the two; upsert by a key to fetch them, "
        "or correct the great values and empty the target; --continue leaves "
        "those rows out",
        self->relation.column, weir__bound_print(&filled.from, from),
        weir__bound_print(&filled.to, to));
}

static weir_status open_window(weir_context *context, weir__increment *self, const old_cursor *old)
{
    weir__row_window *window = &self->window;
    bool drops_changes = self->some_append && !self->some_update;

    weir__row_window_free(window);
    window->width = self->columns->count;
    window->cursor = self->cursor_column;
    window->knows_key = self->knows_key;
    window->is_edited = self->is_edited;
    window->columns = self->hashed;
    weir__key_guess_start(&window->guess, self->columns->names[0].text, self->relation.column);
    if (!weir__row_window_recall(window, old->window, drops_changes))
        return WEIR_NO_MEMORY;
    if (window->contents.left == 0 || !self->some_append ||
        weir_context_settings(context)->carry_on ||
        !(window->lost_key || (window->lost_column && !drops_changes)))
        return WEIR_OK;
    return weir_context_fail(context,
                             "the source has lost a column by which its %ju newest rows are known "
                             "to be loaded; --continue loads those once more, --again all rows",
                             (uintmax_t)window->contents.left);
}

static void spell_wait(const weir__bound *newest, const weir_buffer *transactions,
                       weir_buffer *text)
{
    weir__bound_spell(newest, text);
    weir_buffer_printf(text, " ");
    for (size_t i = 0; i < transactions->size / sizeof(uint64_t); i++)
        weir__hash_spell(((const uint64_t *)transactions->data)[i], text);
}

/* Finds the horizon, or none if it has not moved, and spells what the next run is to wait for. */
static weir_status pass_transactions(const weir__increment *self, const old_cursor *old,
                                     weir__bound *horizon, weir_buffer *wait)
{
    const weir_buffer *open = &self->outlook.transactions;
    weir__hash_bag awaited = {0};
    bool still_waits = false;

    *horizon = self->outlook.trusted;
    if (open->size == 0) {
        spell_wait(&(weir__bound){0}, open, wait);
        return WEIR_OK;
    }
    weir__hash_bag_read(&awaited, old->transactions);
    bool is_read = weir__hash_bag_seal(&awaited);
    for (size_t i = 0; i < open->size / sizeof(uint64_t); i++)
        still_waits |= weir__hash_bag_count(&awaited, ((const uint64_t *)open->data)[i]) > 0;

    if (still_waits)
        *horizon = (weir__bound){0};
    else if (!weir__bound_is_below(horizon, &old->newest))
        *horizon = old->newest;
    spell_wait(still_waits ? &old->newest : &self->outlook.trusted,
               still_waits ? &awaited.hashes : open, wait);
    weir__hash_bag_free(&awaited);
    return is_read ? WEIR_OK : WEIR_NO_MEMORY;
}

/* An upsert goes back before the old floor for rows that a longer overlap finds, or that were
 * missed when the floor followed a stray. A floor that sinks to a gap between ordinary values
 * brings only loaded rows, and a file beside the table would get those twice. */
static weir__bound find_upsert_floor(const weir__increment *self, const weir__bound *old_floor)
{
    const weir__horizon_outlook *outlook = &self->outlook;
    double trusted = weir__bound_number(&outlook->trusted);
    bool was_astray = trusted != 0 && weir__bound_number(old_floor) > 2 * fabs(trusted);
    weir__bound floor =
        weir__bound_less(was_astray ? outlook->trusted : outlook->newest, self->overlap);

    return weir__bound_is_below(old_floor, &floor) ? *old_floor : floor;
}

static weir_status move_floor(weir_context *context, weir__increment *self, const old_cursor *old)
{
    const weir__bound *trusted = &self->outlook.trusted;
    weir_buffer wait = {0};
    weir__bound horizon;
    weir_status status = pass_transactions(self, old, &horizon, &wait);

    if (status == WEIR_OK && self->options.hold_back)
        status = weir__horizon_mind_uncommitted(context, &self->relation, &old->floor, &horizon);
    if (self->outlook.transactions.size > 0 || weir__bound_is_below(&horizon, trusted))
        weir_context_note(context, "an open transaction holds the cursor back, so the next run "
                                   "will look at more rows");

    /* The newest rows were deleted, or now lie in the future. */
    if (weir__bound_is_time(&horizon) && weir__bound_is_below(&horizon, &old->floor))
        horizon = (weir__bound){0};
    self->load_floor = self->some_append || !weir__bound_exists(&old->floor)
                           ? old->floor
                           : find_upsert_floor(self, &old->floor);
    self->new_floor =
        weir__bound_exists(&horizon) ? weir__bound_less(horizon, self->overlap) : old->floor;
    /* If the floor sinks, as with a longer overlap, the window needs the rows between the two. */
    bool sinks = !weir__bound_exists(&self->new_floor) ||
                 weir__bound_is_below(&self->new_floor, &old->floor);
    self->read_floor = sinks ? self->new_floor : old->floor;
    weir__leaps_start(&self->leaps, &self->read_floor);

    self->cursor.size = 0;
    weir__bound_spell(&self->new_floor, &self->cursor);
    weir_buffer_printf(&self->cursor, " %s", wait.failed || wait.size == 0 ? "" : wait.data);
    self->cursor.failed |= wait.failed;
    weir_buffer_free(&wait);
    return status;
}

weir_status weir__increment_open(weir_context *context, weir__increment *self)
{
    const char *text = weir_source_cursor(context, 0);
    const weir__bound *newest = &self->outlook.newest;
    old_cursor old = read_cursor(text != NULL ? text : "");

    if (!self->is_stored && !weir_context_settings(context)->dry_run)
        return weir_context_fail(context,
                                 "incremental cannot store its cursor, because another "
                                 "source has no position; give each a document of its own");
    if (self->overlap.has_unit && weir__bound_exists(newest) && !weir__bound_is_time(newest))
        return weir_context_fail(context,
                                 "column \"%s\" holds numbers, so overlap must be a number too",
                                 self->relation.column);

    weir_status status = check_course(context, self, &old);
    if (status == WEIR_OK)
        status = check_leaps(context, self, &old);
    if (status == WEIR_OK)
        status = open_window(context, self, &old);
    return status == WEIR_OK ? move_floor(context, self, &old) : status;
}

static weir_status check_size(weir_context *context, const weir__increment *self)
{
    if (self->window.size <= weir_context_settings(context)->max_memory)
        return WEIR_OK;
    return weir_context_fail(
        context,
        "more rows must be remembered for the next run than max_memory holds: those whose \"%s\" "
        "is null, ties with the newest or lies within the overlap%s",
        self->relation.column,
        self->outlook.transactions.size > 0
            ? ", and all that came since a transaction that is still open; end it, or set "
              "hold_back: false"
            : "");
}

weir_status weir__increment_judge(weir_context *context, weir__increment *self,
                                  const weir_value *row, bool *is_new)
{
    weir__bound bound = weir__bound_at(&row[self->cursor_column]);
    weir_status status = WEIR_OK;

    *is_new = !self->is_stored;
    if (!self->is_stored || weir__bound_is_below(&bound, &self->read_floor))
        return WEIR_OK;
    weir__leaps_watch(&self->leaps, &bound, self->overlap);
    if (!weir__bound_is_below(&bound, &self->new_floor))
        weir__row_window_remember(&self->window, row);
    if (!weir__bound_is_below(&bound, &self->load_floor))
        status = weir__row_window_judge(&self->window, row, is_new);
    return status == WEIR_OK ? check_size(context, self) : status;
}

static void tell(weir_context *context, const weir__increment *self)
{
    const weir__row_window *window = &self->window;
    char floor[WEIR_VALUE_ROOM + 1];

    if (weir__bound_exists(&self->read_floor))
        weir_context_note(context,
                          "looked at the rows from %s %s on, of which %ju were loaded before",
                          self->relation.column, weir__bound_print(&self->read_floor, floor),
                          (uintmax_t)(window->known + window->changed));
    if (window->changed > 0 && !window->lost_column)
        weir_context_note(context,
                          "%ju loaded rows have changed without a new %s, and were not appended "
                          "again",
                          (uintmax_t)window->changed, self->relation.column);
}

static weir_status refuse_doubt(weir_context *context, const weir__increment *self)
{
    if (self->window.knew_key)
        return weir_context_fail(context,
                                 "some rows with the same key and the same \"%s\" are new and some "
                                 "have changed, and they cannot be told apart; --continue appends "
                                 "them all, and incremental's `key` names a better key",
                                 self->relation.column);
    return weir_context_fail(
        context,
        "a loaded row is gone and another has its \"%s\" and \"%s\", and it was "
        "loaded with no key, so a changed row cannot be told from a new one; "
        "name the columns that identify a row as incremental's `key`, or all "
        "columns if rows never change; --continue appends such rows",
        self->columns->names[0].text, self->relation.column);
}

weir_status weir__increment_finish(weir_context *context, weir__increment *self,
                                   const weir_value **row)
{
    bool is_sure = true;
    weir_status status = weir__row_window_next_doubtful(&self->window, row, &is_sure);

    if (*row != NULL && !is_sure && !weir_context_settings(context)->carry_on)
        return refuse_doubt(context, self);
    if (status != WEIR_OK || *row != NULL || !self->is_stored)
        return status;

    tell(context, self);
    weir__row_window_spell(&self->window, &self->cursor);
    weir__leaps_spell(&self->leaps, &self->new_floor, &self->cursor);
    weir__row_window_free(&self->window);
    status =
        self->cursor.failed ? WEIR_NO_MEMORY : weir_source_reach(context, 0, self->cursor.data);
    weir_buffer_free(&self->cursor);
    return status;
}

void weir__increment_free(weir__increment *self)
{
    weir__row_window_free(&self->window);
    weir_buffer_free(&self->leaps.list);
    weir_buffer_free(&self->outlook.transactions);
    weir_buffer_free(&self->cursor);
    weir_pool_free(&self->pool);
}
