/* The vector CSV readers must agree with the scalar one, wherever a chunk or a block ends. */
#include "../files/csv_agreement.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const weir__csv_dialect dialects[] = {
        {.delimiter = ",", .delimiter_size = 1, .quote = '"'},
        {.delimiter = "\t", .delimiter_size = 1, .quote = WEIR__CSV_NO_QUOTE},
    };
    char *text = calloc(1, size + 2 * WEIR__CSV_CHUNK);

    if (text == NULL)
        return 0;
    for (size_t shift = 0; shift < WEIR__CSV_CHUNK; shift++) {
        size_t cut = shift < size ? shift : 0;
        memset(text, '\n', shift);
        memcpy(text + shift, data, size);
        if (!csv_readers_agree(&dialects[0], text, shift + size) ||
            !csv_readers_agree(&dialects[shift % 2], text + shift, size - cut))
            abort();
    }
    free(text);
    return 0;
}
