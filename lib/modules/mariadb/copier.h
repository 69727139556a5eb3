/* Copying whole databases, of MariaDB or MySQL. */
#ifndef MARIADB_COPIER_H
#define MARIADB_COPIER_H

#include <weir/copier.h>

extern const weir_copier maria_copier;

/* schema.c */
extern const char maria_copy_tables[], maria_copy_columns[], maria_copy_indexes[],
    maria_copy_foreign_keys[], maria_copy_outside_keys[], maria_copy_others[], maria_copy_names[];

#endif
