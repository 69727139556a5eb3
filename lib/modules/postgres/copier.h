/* Copying whole databases. */
#ifndef POSTGRES_COPIER_H
#define POSTGRES_COPIER_H

#include <weir/copier.h>

extern const weir_copier postgres_copier;

/* schema.c */
extern const char postgres_copy_tables[], postgres_copy_columns[], postgres_copy_indexes[],
    postgres_copy_foreign_keys[], postgres_copy_others[], postgres_copy_names[],
    postgres_copy_objects[], postgres_copy_extensions[], postgres_copy_offered_extensions[];

#endif
