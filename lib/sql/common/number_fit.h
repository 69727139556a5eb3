/* Putting a value into a column of numbers. Each call changes it in place, or complains. */
#ifndef WEIR_SQL_NUMBER_FIT_H
#define WEIR_SQL_NUMBER_FIT_H

#include "column_fit.h"

extern const char weir__fit_rounded[];

/** Converts by worth, which fails rather than round. New bytes are allocated in the keeper. */
weir__complaint weir__fit_convert(weir__keeper keeper, weir_value *value, weir_value_type type,
                                  weir__complaint otherwise);

weir__complaint weir__fit_integer(const weir_db_column *column, weir__keeper keeper,
                                  weir_value *value);
weir__complaint weir__fit_float(const weir_db_dialect *dialect, const weir_db_column *column,
                                weir_value *value);
weir__complaint weir__fit_decimal(const weir_db_dialect *dialect, const weir_db_column *column,
                                  weir__keeper keeper, weir_value *value);

/** Whether a column of numbers that also holds text would take this text for a number. */
bool weir__looks_like_number(const weir_value *text);

#endif
