/* The built-in file formats beside CSV. */
#ifndef WEIR_FILES_FORMATS_H
#define WEIR_FILES_FORMATS_H

#include <weir/component.h>

extern const weir_source_type weir__jsonl_source, weir__json_source, weir__lines_source,
    weir__document_source;
extern const weir_target_type weir__jsonl_target, weir__json_target, weir__lines_target,
    weir__document_target;

#endif
