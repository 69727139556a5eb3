/* Walks a JSON file of any size and cuts out its records, for workers to parse. */
#ifndef WEIR_FILES_JSON_CUTTER_H
#define WEIR_FILES_JSON_CUTTER_H

#include "parser.h"
#include "shapes.h"
#include "skim.h"

#include <weir/input.h>

/** The `note` of a block that was cut. */
typedef struct weir__json_spans {
    size_t count;
    bool lone; /* the one span is the whole file, and nothing said that it is a record */
    bool starts_file;
    /* A block that was read ahead has no items. It is all records of this series instead. */
    bool is_series;
    weir__json_series series;
    const char *names;
    weir__json_span items[];
} weir__json_spans;

typedef struct weir__json_cutter weir__json_cutter;

/** `records_at` may be NULL. It and `input` must outlive the cutter. NULL if memory ran out. */
weir__json_cutter *weir__json_cutter_create(weir_input *input, const char *records_at,
                                            weir__json_shape shape);
void weir__json_cutter_destroy(weir__json_cutter *cutter);

/** Gets ready for the file that the input has come to. */
void weir__json_cutter_start(weir__json_cutter *cutter);

/** Fills an empty block from that file. Only what lies between the records is checked. */
weir_status weir__json_cut(weir_context *context, weir__json_cutter *cutter, weir_block *block,
                           bool *file_ended);

#endif
