/* A guess about a CSV file stays within it, and is the same however the file arrives. */
#include "files/csv/guess.h"

#include <stdlib.h>
#include <string.h>

static bool same_guess(const weir__csv_guess *a, const weir__csv_guess *b)
{
    return a->dialect.delimiter[0] == b->dialect.delimiter[0] &&
           a->dialect.spaced == b->dialect.spaced && a->trailing == b->trailing &&
           a->in_doubt == b->in_doubt && a->data == b->data && a->header.text == b->header.text &&
           a->header.fields == b->header.fields;
}

static void check(const weir__csv_clues *clues, const char *text, size_t size)
{
    weir__csv_guess whole, early;

    if (!weir__csv_make_guess(clues, text, size, WEIR__CSV_ALL, &whole) || whole.data < text ||
        whole.data > text + size ||
        (clues->columns == 0 && whole.trailing && whole.header.fields < 2))
        abort();
    for (size_t part = 0; part < size; part += 1 + part / 2) {
        if (weir__csv_make_guess(clues, text, part, WEIR__CSV_PART, &early) &&
            !same_guess(&early, &whole))
            abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *text = (const char *)data;

    check(&(weir__csv_clues){.dialect.quote = '"', .named_tsv = size % 2 == 0}, text, size);
    check(&(weir__csv_clues){.dialect.quote = '"', .columns = 2}, text, size);
    check(&(weir__csv_clues){.dialect = {"::", 2, '\'', false}}, text, size);
    return 0;
}
