/* Rows in slices, for a block that would take far more memory as a table than as records.
 *
 * Records that each have a few of many columns do that. Blocks then shrink, so that the next ones
 * can be encoded whole on any worker. But those that are read or spooled already cannot, and nor
 * can the copies of one record; a target gets those as if they were several blocks. */
#include "table.h"

enum { SLICE_BYTES = 1 << 20, TOLERATED_BYTES = 2 * SLICE_BYTES };

/* Blocks shrink as their tables grow, but those of a few very sparse records cannot shrink enough.
 * Each block in flight would then hold a large table, and how many do is a matter of timing. */
enum { TOLERATED_GROWTH = 32 };

bool weir__rows_need_slicing(const weir__block *block, const weir_rows *rows)
{
    size_t table = weir__table_size(rows), records = weir__block_taken(block);

    return table > records + TOLERATED_BYTES || table > records * TOLERATED_GROWTH;
}

static size_t input_of(const weir_record *record)
{
    return weir__record_of(record)->index;
}

/* How many of the rows' inputs stand before that place among the block's. */
static size_t inputs_before(const weir_rows *rows, size_t place)
{
    if (rows->input_count == 0 || place < input_of(rows->inputs[0]))
        return 0;
    return place - input_of(rows->inputs[0]);
}

weir_rows weir__rows_take_slice(weir_rows *rest)
{
    size_t fitting = 1 + SLICE_BYTES / (rest->columns->count * sizeof(weir_value));
    weir_rows slice = *rest;

    if (fitting < rest->count) {
        slice.count = fitting;
        slice.continues = true;
        slice.input_count = inputs_before(rest, input_of(rest->records[fitting - 1]) + 1);
    }
    rest->records += slice.count;
    rest->count -= slice.count;
    rest->inputs += slice.input_count;
    rest->input_count -= slice.input_count;
    return slice;
}

bool weir__rows_cut_at_reject(weir_rows *rows)
{
    size_t at = 0;

    while (at < rows->count && weir__record_of(rows->records[at])->mark != WEIR__REJECTED)
        at++;
    if (at == rows->count)
        return false;

    size_t input = input_of(rows->records[at]);
    while (at > 0 && input_of(rows->records[at - 1]) == input)
        at--;
    rows->count = at;
    rows->input_count = inputs_before(rows, input);
    return true;
}

void weir__rows_sift(weir_rows *rows)
{
    /* Both arrays are a batch's, and constant only to targets. */
    weir_record **records = (weir_record **)rows->records;
    const weir_value **values = (const weir_value **)rows->values;
    size_t kept = 0;

    for (size_t i = 0; i < rows->count; i++) {
        if (weir__record_of(records[i])->mark != WEIR__ARRIVED)
            continue;
        if (values != NULL)
            values[kept] = values[i];
        records[kept++] = records[i];
    }
    rows->count = kept;
}
