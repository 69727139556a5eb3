#include <weir/component.h>

extern const weir_source_type xlsx_source_type;
extern const weir_target_type xlsx_target_type;

WEIR_MODULE(.sources = (const weir_source_type *const[]){&xlsx_source_type, NULL},
            .targets = (const weir_target_type *const[]){&xlsx_target_type, NULL});
