#include "total.h"

#include "values.h"

#include <math.h>
#include <string.h>

/* Text and floats are added as the decimals that they spell, so no sum depends on its order. */
static weir_status add(const weir__total *total, weir__measurer *by, weir_value value,
                       weir_error *error)
{
    weir_value so_far = total->count > 0 ? total->value : weir_value_integer(0);
    weir_buffer digits = {0};
    weir_status status = WEIR_OK;

    if (value.type != WEIR_INTEGER && value.type != WEIR_DECIMAL) {
        status = weir_value_convert(&value, WEIR_DECIMAL, &by->marks, &digits, error);
        if (status == WEIR_OK && value.scale == 0 && !(value.flags & WEIR_SPELLED))
            value.type = WEIR_INTEGER;
    }
    if (status == WEIR_OK)
        status = weir_value_compute(WEIR_ADD, &so_far, &value, &by->next, &by->scratch, error);
    if (digits.data != NULL)
        weir_buffer_free(&digits);
    return status;
}

/* Quickly rules out most words, dates and times, since a conversion that fails is slow. */
static bool may_spell_number(const char *text, size_t size)
{
    bool has_digit = false;

    for (size_t i = 0; i < size; i++) {
        bool is_digit = text[i] >= '0' && text[i] <= '9';
        char lower = (char)(text[i] | ' ');
        if (lower >= 'a' && lower <= 'z' && lower != 'e')
            return false;
        if (is_digit && i + 2 < size &&
            (text[i + 1] == '-' || text[i + 1] == '/' || text[i + 1] == ':'))
            return false;
        has_digit |= is_digit;
    }
    return has_digit;
}

/* Text that spells a number stands for it, so that 9 comes before 10 in a column with no type. */
static weir_value worth_of(weir_value value, const weir_spelling *marks, weir_buffer *scratch)
{
    if (value.type == WEIR_TEXT && may_spell_number(value.text, value.size))
        (void)weir_value_convert(&value, WEIR_DECIMAL, marks, scratch, NULL);
    return value;
}

/* Text comes after all else. */
static weir_status compare(const weir_value *a, const weir_value *b, const weir_spelling *marks,
                           int *order, weir_error *error)
{
    weir_buffer a_digits = {0}, b_digits = {0};
    weir_value x = worth_of(*a, marks, &a_digits), y = worth_of(*b, marks, &b_digits);
    weir_status status = a_digits.failed || b_digits.failed ? WEIR_NO_MEMORY : WEIR_OK;

    if ((x.type == WEIR_TEXT) != (y.type == WEIR_TEXT))
        *order = x.type == WEIR_TEXT ? 1 : -1;
    else if (!weir_value_compare(&x, &y, order))
        status = weir_error_set(error, WEIR_INVALID, "this %s has no order beside an earlier %s",
                                weir_type_name(x.type), weir_type_name(y.type));
    weir_buffer_free(&a_digits);
    weir_buffer_free(&b_digits);
    return status;
}

weir_status weir__total_try(const weir__total *total, weir__measurer *by, const weir_value *value,
                            weir_error *error)
{
    weir__measure measure = by->measure;
    weir_status status = WEIR_OK;
    int order = 0;

    by->passes_over = measure != WEIR__KEY && weir__is_blank(value);
    by->inexact = value->type == WEIR_FLOAT;
    if (by->passes_over || measure == WEIR__COUNT)
        return WEIR_OK;
    if (measure == WEIR__SUM || measure == WEIR__MEAN)
        return add(total, by, *value, error);
    bool orders = measure == WEIR__MIN || measure == WEIR__MAX;
    if (orders && value->type == WEIR_FLOAT && isnan(value->real))
        return weir_error_set(error, WEIR_INVALID, "NaN has no order");
    if (orders && total->count > 0)
        status = compare(value, &total->value, &by->marks, &order, error);
    bool wins = total->count == 0 || measure == WEIR__LAST || (measure == WEIR__MIN && order < 0) ||
                (measure == WEIR__MAX && order > 0);
    by->next = wins ? *value : total->value;
    return status;
}

/* Moves the bytes of the total's value into its room. */
static weir_status keep_bytes(weir_context *context, weir__key_table *table,
                              const weir_record *record, weir__total *total)
{
    weir_value *value = &total->value;

    if (value->size > total->room_size || total->room == NULL) {
        /* Outgrown room is never used again, so it must at least double. */
        uint32_t size = value->size / 2 >= total->room_size ? value->size : 2 * total->room_size;
        void *room = NULL;
        weir_status status = weir__key_table_allocate(context, table, record, size, &room);
        if (status != WEIR_OK)
            return status;
        total->room = room;
        total->room_size = size;
    }
    value->text = value->size > 0 ? memcpy(total->room, value->text, value->size) : total->room;
    return WEIR_OK;
}

weir_status weir__total_take(weir_context *context, weir__key_table *table,
                             const weir_record *record, weir__total *total,
                             const weir__measurer *by)
{
    if (by->passes_over)
        return WEIR_OK;
    total->count++;
    if (by->measure == WEIR__COUNT)
        return WEIR_OK;
    total->inexact |= by->inexact;
    total->value = by->next;
    return weir_value_has_bytes(&by->next) && by->next.text != total->room
               ? keep_bytes(context, table, record, total)
               : WEIR_OK;
}

weir_status weir__total_result(const weir__total *total, weir__measurer *by, weir_value *result,
                               weir_error *error)
{
    weir__measure measure = by->measure;
    weir_value count = weir_value_integer(total->count);
    weir_status status = WEIR_OK;

    *result = measure == WEIR__COUNT ? count : total->value;
    if (measure == WEIR__MEAN && total->count > 0)
        status =
            weir_value_compute(WEIR_DIVIDE, &total->value, &count, result, &by->scratch, error);
    if (status == WEIR_OK && total->inexact && (measure == WEIR__SUM || measure == WEIR__MEAN)) {
        double real;
        (void)weir_value_to_double(result, &real);
        *result = weir_value_float(real);
    }
    return status;
}
