/* A guess about a CSV file stays within it and is the same however the file arrives, and any advice
 * for it can be tried. */
#include "files/common/json_outline.h"
#include "files/csv/remedies.h"

#include <stdlib.h>

static bool same_guess(const weir__csv_guess *a, const weir__csv_guess *b)
{
    return a->rules.dialect.delimiter[0] == b->rules.dialect.delimiter[0] &&
           a->rules.dialect.spaced == b->rules.dialect.spaced &&
           a->rules.trailing == b->rules.trailing && a->rules.count == b->rules.count &&
           a->rules.header == b->rules.header && a->data == b->data &&
           a->read.finding.doubt == b->read.finding.doubt;
}

static void check(weir__csv_options options, const char *text, size_t size)
{
    weir__csv_top top = {text, text + size, 1, WEIR__CSV_ALL};
    weir__csv_guess whole = {0}, early = {0};
    weir_advice advice;

    if (weir__csv_make_guess(&options, top, &whole) != WEIR_OK || whole.data < text ||
        whole.data > text + size || (whole.header != NULL && whole.rules.count == 0))
        abort();
    for (size_t part = 0; part < size; part += 1 + part / 2) {
        weir__csv_top start = {text, text + part, 1, WEIR__CSV_PART};
        if (weir__csv_make_guess(&options, start, &early) == WEIR_OK && !same_guess(&early, &whole))
            abort();
    }
    weir__csv_guess_free(&whole);
    weir__csv_guess_free(&early);
    weir__csv_advise(&(weir__csv_trial){.options = options, .top = top}, &advice);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *text = (const char *)data;
    weir_advice advice;

    check((weir__csv_options){.dialect.quote = '"', .named_tsv = size % 2 == 0}, text, size);
    check((weir__csv_options){.dialect.quote = '"', .columns = 2, .place.headerless = true}, text,
          size);
    check((weir__csv_options){.dialect = {.delimiter = "::",
                                          .delimiter_size = 2,
                                          .quote = '\'',
                                          .escape = (int)(size % 4)}},
          text, size);
    weir__json_advise(text, size, weir__json_is_at(text, size), &advice);
    return 0;
}
