/* Advice for a bad row far from the top is tried on the file's first rows and the block with that
 * row. */
#include "csv.h"

#include "files/common/line_ends.h"

enum { LARGEST_TRIED = 4 << 20 };

weir_status weir__csv_advise_at(const weir_block *block, uint64_t line, weir_error *cause)
{
    const weir__csv_block *note = block->note;
    const weir__csv_layout *layout = note->layout;
    weir__csv_trial trial = layout->trial;
    size_t size = (size_t)(trial.top.end - trial.top.text);
    uint64_t header_lines = weir__count_line_ends(trial.top.text, layout->header_size, true);
    uint64_t lines = weir__count_line_ends(trial.top.text, size, true);
    weir_buffer text = {0};
    weir_advice advice;

    if (layout->advice != NULL && line == layout->advice_line)
        return weir_advice_append(layout->advice, cause);
    if (block->size + size > LARGEST_TRIED)
        return cause->status;
    if (block->line < layout->data_line + lines - header_lines) {
        size = layout->header_size;
        lines = header_lines;
    }
    weir_buffer_append(&text, trial.top.text, size);
    weir_buffer_append(&text, block->data, block->size);
    if (text.failed) {
        weir_buffer_free(&text);
        return weir_error_no_memory(cause);
    }

    trial.is_excerpt = true;
    trial.top = (weir__csv_top){text.data, text.data + text.size, block->line - lines,
                                note->ends_file ? WEIR__CSV_ALL : WEIR__CSV_MOST};
    trial.options.dialect = layout->rules.dialect;
    trial.options.until = NULL; /* the block ends above any match, and the reader is using it */
    trial.options.place.skip = 0;
    if (layout->rules.header != NULL) {
        trial.options.place.header_first = trial.top.line;
        trial.options.place.header_last =
            trial.top.line + (layout->rules.finding.header_rows > 1 ? header_lines - 1 : 0);
    } else {
        trial.options.columns = layout->rules.count;
    }
    weir__csv_advise(&trial, &advice);
    weir_buffer_free(&text);
    return weir_advice_append(&advice, cause);
}
