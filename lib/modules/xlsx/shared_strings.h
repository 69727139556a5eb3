/* The strings that cells refer to by number. They are read only as far as cells ask for them. */
#ifndef WEIR_XLSX_SHARED_STRINGS_H
#define WEIR_XLSX_SHARED_STRINGS_H

#include "part.h"
#include "store.h"

/** Takes the text of a shared or inline string from its runs, less the guides to pronunciation. */
typedef struct xlsx_runs {
    bool in_guide;
    size_t start;
} xlsx_runs;

void xlsx_runs_start(xlsx_runs *runs, xlsx_part *part, const char *element, weir_buffer *text);
void xlsx_runs_end(xlsx_runs *runs, const char *element, weir_buffer *text);

/** All zeros is a workbook that has none. It must not move while it is open. */
typedef struct xlsx_strings {
    xlsx_part part;
    xlsx_runs runs;
    weir_buffer next, found;
    xlsx_store bytes, ends; /* of those read so far */
    size_t count, wanted;
    weir_status status;
} xlsx_strings;

/** xlsx_strings_close() follows in any case. */
weir_status xlsx_strings_open(weir_context *context, xlsx_strings *strings,
                              const xlsx_archive *archive, const char *path);
void xlsx_strings_close(xlsx_strings *strings);

/** The string's bytes last until the next call. Its `text` is NULL if there is no such string. */
weir_status xlsx_strings_find(weir_context *context, xlsx_strings *strings, size_t index,
                              weir_name *string);

/** Reads the rest, because a part's checksum is tested only at its end. */
weir_status xlsx_strings_finish(weir_context *context, xlsx_strings *strings);

#endif
