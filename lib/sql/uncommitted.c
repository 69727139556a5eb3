/* The rows of the open transaction, held for a replay. */
#include "transaction.h"

#include <stdlib.h>
#include <string.h>

weir__uncommitted_row *weir__pending_rows(const weir__committer *committer)
{
    return committer->pending.size == 0
               ? NULL
               : (weir__uncommitted_row *)committer->pending.data + committer->first_pending;
}

size_t weir__pending_count(const weir__committer *committer)
{
    return committer->pending.size / sizeof(weir__uncommitted_row) - committer->first_pending;
}

void weir__pending_release(weir__committer *committer, size_t count)
{
    weir__uncommitted_row *rows = weir__pending_rows(committer);

    for (size_t i = 0; i < count; i++) {
        free(rows[i].refusal);
        if (rows[i].is_copy) {
            free(rows[i].record);
            free((void *)rows[i].values);
        }
    }
    committer->first_pending += count;
    if (weir__pending_count(committer) == 0)
        committer->pending.size = committer->first_pending = committer->held_size = 0;
}

static weir_value *copy_values(const weir_value *values, size_t count, size_t *size)
{
    *size = count * sizeof *values;
    for (size_t i = 0; i < count; i++)
        *size += weir_value_has_bytes(&values[i]) ? values[i].size : 0;

    weir_value *copy = malloc(*size + 1);
    if (copy == NULL)
        return NULL;
    char *bytes = (char *)(copy + count);
    for (size_t i = 0; i < count; i++) {
        copy[i] = values[i];
        if (weir_value_has_bytes(&values[i]) && values[i].size > 0) {
            copy[i].text = memcpy(bytes, values[i].text, values[i].size);
            bytes += values[i].size;
        }
    }
    return copy;
}

bool weir__pending_hold(weir__committer *committer)
{
    weir__uncommitted_row *rows = weir__pending_rows(committer);

    for (size_t i = weir__pending_count(committer); i > 0 && !rows[i - 1].is_copy; i--) {
        weir__uncommitted_row *row = &rows[i - 1];
        size_t size, raw_size = weir_record_origin(row->record).raw_size;

        row->is_copy = true;
        row->values = copy_values(row->values, committer->width, &size);
        size += row->record->columns->count * sizeof(weir_value) + 2 * raw_size + 2 * sizeof *row;
        row->record = weir_record_keep(row->record);
        committer->held_size += size;
        if (row->values == NULL || row->record == NULL)
            return false;
    }
    return true;
}
