/* A `types` map, as the step and every source take it. */
#ifndef WEIR_STEPS_CONVERSIONS_H
#define WEIR_STEPS_CONVERSIONS_H

#include <weir/schema.h>

#define WEIR__TYPES_HELP                                                                      \
    "a map from columns to text, integer, decimal, float, boolean, date or timestamp, or to " \
    "{type, format}"

/** Set what is known of the first two, and zero the rest. */
typedef struct weir__conversions {
    const weir_node *map;
    weir_texts nulls; /* for columns that have none of their own */
    struct weir__conversion *items;
    size_t count;
} weir__conversions;

/** They must be freed also if this fails. */
weir_status weir__conversions_read(weir_context *context, weir__conversions *self);
void weir__conversions_free(weir__conversions *self);

/** Numbers with no marks of their own take the schema's. */
weir_status weir__conversions_bind(weir_context *context, weir__conversions *self,
                                   weir_schema *schema);

/** Any worker: converts the records, and rejects each that has a value which does not fit. */
weir_status weir__conversions_apply(weir_context *context, const weir__conversions *self,
                                    weir_record **records, size_t count);

/** Whether the text is exactly one of the marks. */
bool weir__is_mark(const weir_texts *marks, const char *text, size_t size);

#endif
