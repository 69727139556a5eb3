/* Making values, and the names of their types. */
#include <weir/value.h>

#include <string.h>

static const char *const type_names[] = {
    [WEIR_NULL] = "null",       [WEIR_TEXT] = "text",           [WEIR_INTEGER] = "integer",
    [WEIR_DECIMAL] = "decimal", [WEIR_FLOAT] = "float",         [WEIR_BOOLEAN] = "boolean",
    [WEIR_DATE] = "date",       [WEIR_TIMESTAMP] = "timestamp", [WEIR_JSON] = "json",
    [WEIR_BYTES] = "bytes",
};

enum { TYPE_COUNT = sizeof type_names / sizeof *type_names };

weir_value weir_value_text(const char *text, size_t size)
{
    return (weir_value){.text = text, .size = (uint32_t)size, .type = WEIR_TEXT};
}

weir_value weir_value_integer(int64_t integer)
{
    return (weir_value){.integer = integer, .type = WEIR_INTEGER};
}

weir_value weir_value_float(double real)
{
    return (weir_value){.real = real, .type = WEIR_FLOAT};
}

weir_value weir_value_boolean(bool truth)
{
    return (weir_value){.integer = truth, .type = WEIR_BOOLEAN};
}

bool weir_value_has_bytes(const weir_value *value)
{
    return value->type == WEIR_TEXT || value->type == WEIR_JSON || value->type == WEIR_BYTES ||
           (value->type == WEIR_DECIMAL && (value->flags & WEIR_SPELLED));
}

const char *weir_type_name(weir_value_type type)
{
    return (size_t)type < TYPE_COUNT ? type_names[type] : "unknown";
}

bool weir_type_find(const char *name, weir_value_type *type)
{
    for (weir_value_type candidate = WEIR_TEXT; (size_t)candidate < TYPE_COUNT; candidate++) {
        if (strcmp(name, type_names[candidate]) == 0) {
            *type = candidate;
            return true;
        }
    }
    return false;
}
