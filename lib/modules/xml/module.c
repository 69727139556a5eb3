#include <weir/component.h>

extern const weir_source_type xml_source_type;
extern const weir_step_type xslt_step_type;
extern const weir_target_type xml_target_type;

WEIR_MODULE(.sources = (const weir_source_type *const[]){&xml_source_type, NULL},
            .steps = (const weir_step_type *const[]){&xslt_step_type, NULL},
            .targets = (const weir_target_type *const[]){&xml_target_type, NULL});
