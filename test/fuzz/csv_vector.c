/*
 * The vector CSV readers must agree with the scalar one, wherever a chunk or a block ends.
 *
 * The scalar reader is slow, so it judges each input once. What that proves right is then the
 * measure for the same text at every place within a chunk, and cut at every place within a chunk.
 */
#include "../files/csv_agreement.h"

/* A reader carries only its last byte's state from chunk to chunk, so longer texts add nothing. */
enum { LONGEST = 4 * WEIR__CSV_CHUNK, ROOM = LONGEST + 2 * WEIR__CSV_CHUNK };

typedef struct {
    uint32_t separators[ROOM], line_ends[ROOM], oddities[ROOM];
} offsets;

/* A row of `lead` bytes, and then the first `size` bytes of the input. */
typedef struct {
    const char *input;
    size_t lead, size;
} placing;

static void find_offsets(const weir__csv_vector *vector, const weir__csv_dialect *dialect,
                         const char *text, size_t size, offsets *found)
{
    weir__csv_index index = {found->separators, found->line_ends, found->oddities, 0};

    vector->index(dialect, text, size, &index);
    if (found->separators[index.separator_count] != UINT32_MAX)
        abort();
}

static void check_list(const uint32_t *found, const uint32_t *right, placing at, bool has_line_ends)
{
    if (has_line_ends && at.lead > 0 && *found++ != at.lead - 1)
        abort();
    for (; *right < at.size; right++)
        if (*found++ != *right + at.lead)
            abort();
    if (*found != UINT32_MAX)
        abort();
}

/* A CR that is the last byte ends no row yet, as an LF may follow. */
static weir__stretch whole_rows(const offsets *right, placing at)
{
    weir__stretch rows = {0, at.lead > 0};

    for (const uint32_t *end = right->separators; *end < at.size; end++) {
        if (at.input[*end] == '\n')
            rows.size = *end + 1;
        else if (at.input[*end] == '\r' && *end + 1 < at.size)
            rows.size = *end + 1 + (at.input[*end + 1] == '\n');
    }
    for (const uint32_t *end = right->line_ends; *end < rows.size; end++)
        rows.lines++;
    rows.size += at.lead;
    return rows;
}

static void check_placing(const weir__csv_dialect *dialect, const offsets *right, placing at)
{
    static offsets found;
    const char *text = at.input - at.lead;
    weir__stretch right_rows = whole_rows(right, at);

    for (const weir__csv_vector *const *vector = weir__csv_vectors(); *vector != NULL; vector++) {
        weir__stretch rows = (*vector)->find_rows(dialect, text, at.lead + at.size);
        if (rows.size != right_rows.size || rows.lines != right_rows.lines)
            abort();
        find_offsets(*vector, dialect, text, at.lead + at.size, &found);
        check_list(found.separators, right->separators, at, true);
        check_list(found.line_ends, right->line_ends, at, true);
        check_list(found.oddities, right->oddities, at, false);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const weir__csv_dialect commas = {.delimiter = ",", .delimiter_size = 1, .quote = '"'},
                                   tabs = {.delimiter = "\t",
                                           .delimiter_size = 1,
                                           .quote = WEIR__CSV_NO_QUOTE};
    static offsets right;
    const weir__csv_dialect *dialect = size % 8 == 0 ? &tabs : &commas;
    char *room = size <= LONGEST ? calloc(1, size + 2 * WEIR__CSV_CHUNK) : NULL;

    if (room == NULL)
        return 0;
    char *input = memcpy(room + WEIR__CSV_CHUNK, data, size);
    input[-1] = '\n';
    if (!csv_readers_agree(dialect, input, size))
        abort();
    find_offsets(*weir__csv_vectors(), dialect, input, size, &right);

    for (size_t step = 1; step < WEIR__CSV_CHUNK; step++) {
        check_placing(dialect, &right, (placing){input, step, size});
        if (step <= size)
            check_placing(dialect, &right, (placing){input, 0, size - step});
    }
    free(room);
    return 0;
}
