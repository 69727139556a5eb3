/* Apache Parquet. `format` has what both directions share; `read` and `write` each use only that.
 * Start at read/source.c and write/target.c. */
#include <weir/component.h>

extern const weir_source_type pq_source_type;
extern const weir_target_type pq_target_type;

WEIR_MODULE(.sources = (const weir_source_type *const[]){&pq_source_type, NULL},
            .targets = (const weir_target_type *const[]){&pq_target_type, NULL});
