/* Whether the vector CSV readers agree with the scalar one on a text. Shared with the fuzzer. */
#ifndef TEST_FILES_CSV_AGREEMENT_H
#define TEST_FILES_CSV_AGREEMENT_H

#include "files/common/line_ends.h"
#include "files/csv/vector.h"

#include <stdlib.h>
#include <string.h>

static bool rows_agree(const weir__csv_vector *vector, const weir__csv_dialect *dialect,
                       const char *text, size_t size)
{
    weir__stretch found = vector->find_rows(dialect, text, size);
    const char *at = text;

    for (weir__csv_row row; (row = weir__csv_read_row(dialect, at, text + size, NULL, 0)).ended;)
        at = row.next;
    return found.size == (size_t)(at - text) &&
           found.lines == weir__count_line_ends(text, found.size, true);
}

/* A field with no oddity in it must be one that losing its two quotes makes ready. */
static bool field_agrees(const weir__csv_dialect *dialect, weir_value field, bool odd)
{
    weir_value inner = field;
    weir__csv_field state = weir__csv_unquote(dialect, &inner);
    bool plain = inner.text == field.text || inner.size + 2 == field.size;

    return odd == !(state == WEIR__CSV_READY && plain);
}

static bool fields_agree(const weir__csv_dialect *dialect, const char *text, size_t size,
                         weir__csv_index index)
{
    for (const char *at = text; at < text + size;) {
        weir__csv_row row = weir__csv_read_row(dialect, at, text + size, NULL, 0);
        for (size_t i = 0; i < row.fields; i++) {
            weir_value field = weir__csv_read_field(dialect, &at, row.text + row.size);
            size_t stop = (size_t)(field.text - text) + field.size;
            bool odd = *index.oddities < stop;
            while (*index.oddities < stop)
                index.oddities++;
            if (stop < size && (*index.separators++ != stop || !field_agrees(dialect, field, odd)))
                return false;
        }
        at = row.next;
    }
    return *index.separators == UINT32_MAX;
}

static bool line_ends_agree(const char *text, size_t size, const uint32_t *line_ends)
{
    for (size_t i = 0; i < size; i++) {
        bool is_end = text[i] == '\r' || (text[i] == '\n' && (i == 0 || text[i - 1] != '\r'));
        if (is_end && *line_ends++ != i)
            return false;
    }
    return *line_ends == UINT32_MAX;
}

/* WEIR__CSV_CHUNK bytes after the text must be readable. */
static bool csv_readers_agree(const weir__csv_dialect *dialect, const char *text, size_t size)
{
    const weir__csv_vector *const *vectors = weir__csv_vectors();
    size_t room = size + WEIR__CSV_CHUNK;
    uint32_t *offsets = malloc(3 * room * sizeof *offsets);
    bool agree = offsets != NULL;

    for (size_t i = 0; vectors[i] != NULL && agree; i++) {
        weir__csv_index index = {offsets, offsets + room, offsets + 2 * room, 0};
        vectors[i]->index(dialect, text, size, &index);
        agree = rows_agree(vectors[i], dialect, text, size) &&
                index.separators[index.separator_count] == UINT32_MAX &&
                fields_agree(dialect, text, size, index) &&
                line_ends_agree(text, size, index.line_ends);
    }
    free(offsets);
    return agree;
}

#endif
