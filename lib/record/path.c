/* Paths, such as address.city, which name a member of the object in a column.
 *
 * Names may hold dots themselves, so a path can be cut in several ways. At each level, a name that
 * matches all the rest of the path wins. */
#include "block.h"

#include <string.h>
#include <weir/nested.h>

/* A member, by the places in its object that weir_nested_next() stops at. */
typedef struct member {
    size_t column;
    weir_value object; /* null if the path ends early, at a null */
    weir_name key;
    size_t colon, end;
} member;

static bool find_member(const weir_value *object, weir_name path, member *found,
                        weir_buffer *scratch)
{
    bool has_deeper = false;
    weir_value key, value;

    if (object->type == WEIR_NULL) {
        found->object = *object;
        return true;
    }
    if (weir_nested_opening(object) != '{')
        return false;
    for (size_t at = 0; weir_nested_next(object, &at, &key, scratch);) {
        size_t colon = at, size = key.size;
        bool leads = size <= path.size && (size == 0 || memcmp(key.text, path.text, size) == 0);

        if (!weir_nested_next(object, &at, &value, scratch))
            break;
        if (leads && size == path.size) {
            *found = (member){found->column, *object, path, colon, at};
            return true;
        }
        if (leads && path.text[size] == '.' && !has_deeper)
            has_deeper = find_member(
                &value, (weir_name){path.text + size + 1, path.size - size - 1}, found, scratch);
    }
    return has_deeper && !scratch->failed;
}

static ptrdiff_t find_column(const weir_columns *columns, weir_name name)
{
    ptrdiff_t index = weir__columns_find_exactly(columns, name);
    char copy[WEIR__LONGEST_LOOSE_START + 1];

    if (index >= 0 || name.size >= sizeof copy)
        return index;
    *(char *)mempcpy(copy, name.text, name.size) = '\0';
    return weir_columns_find(columns, copy);
}

static bool locate(const weir_record *record, const char *path, member *found, weir_buffer *scratch)
{
    size_t size = strlen(path);

    for (const char *dot = path + size; (dot = memrchr(path, '.', (size_t)(dot - path))) != NULL;) {
        weir_name start = {path, (size_t)(dot - path)}, rest = {dot + 1, size - start.size - 1};
        ptrdiff_t index = find_column(record->columns, start);

        found->column = (size_t)index;
        if (index >= 0 && find_member(&record->values[index], rest, found, scratch))
            return true;
    }
    return false;
}

bool weir_record_find_path(const weir_record *record, const char *path, weir_value *value,
                           weir_buffer *scratch)
{
    member found;

    if (!locate(record, path, &found, scratch))
        return false;
    scratch->size = 0;
    *value = (weir_value){0};
    return found.object.type == WEIR_NULL ||
           weir_nested_next(&found.object, &found.colon, value, scratch);
}

weir_value *weir__record_get_path(const weir_record *record, const char *path)
{
    weir__block *block = weir__record_of(record)->block;
    weir_buffer scratch = {0};
    weir_value value, *copy = NULL;

    if (block == NULL)
        return NULL;

    bool found = weir_record_find_path(record, path, &value, &scratch);
    if (found && (scratch.size == 0 || weir_record_adopt(record, &value) == WEIR_OK))
        copy = weir_record_alloc(record, sizeof *copy);
    if (copy != NULL)
        *copy = value;
    else if (found || scratch.failed)
        block->lost_value = true;
    weir_buffer_free(&scratch);
    return copy;
}

/* An object may repeat a key, and none of them must be left. */
static void append_without(const member *found, weir_buffer *out, weir_buffer *scratch)
{
    const weir_value *object = &found->object;
    const char *comma = "";
    weir_value key, value;

    weir_buffer_append(out, "{", 1);
    for (size_t at = 0, start = (size_t)((const char *)memchr(object->text, '{', object->size) -
                                         object->text);
         weir_nested_next(object, &at, &key, scratch); start = at) {
        bool goes = weir__name_equal((weir_name){key.text, key.size}, found->key);

        if (weir_nested_next(object, &at, &value, scratch) && !goes) {
            weir_buffer_append(out, comma, strlen(comma));
            weir_buffer_append(out, object->text + start + 1, at - start - 1);
            comma = ",";
        }
        if (scratch->failed)
            return;
    }
    weir_buffer_append(out, "}", 1);
}

/* Writes the column's text anew, with another value for the member or else without the member. */
static weir_status rewrite(weir_record *record, const member *found, const weir_value *value,
                           weir_buffer *scratch)
{
    weir_value whole = record->values[found->column];
    const char *from = found->object.text + (value != NULL ? found->colon + 1 : 0);
    const char *to = found->object.text + (value != NULL ? found->end : found->object.size);
    weir_buffer text = {0};

    weir_buffer_append(&text, whole.text, (size_t)(from - whole.text));
    if (value != NULL)
        weir_value_to_json(value, &text);
    else
        append_without(found, &text, scratch);
    weir_buffer_append(&text, to, (size_t)(whole.text + whole.size - to));
    whole.text = text.data;
    whole.size = (uint32_t)text.size;

    weir_status status = text.failed || scratch->failed || text.size > UINT32_MAX
                             ? WEIR_NO_MEMORY
                             : weir_record_adopt(record, &whole);
    if (status == WEIR_OK)
        record->values[found->column] = whole;
    weir_buffer_free(&text);
    return status;
}

weir_status weir_record_put_path(weir_record *record, const char *path, const weir_value *value)
{
    weir_buffer scratch = {0};
    weir_status status = WEIR_OK;
    member found;

    if (locate(record, path, &found, &scratch) && found.object.type != WEIR_NULL)
        status = rewrite(record, &found, value, &scratch);
    if (scratch.failed)
        status = WEIR_NO_MEMORY;
    weir_buffer_free(&scratch);
    return status;
}

weir_status weir_record_lift_path(weir_record *record, weir_column *column, bool removes)
{
    if (weir_record_has(record, column))
        return WEIR_OK;

    const weir_value *value = weir_record_get(record, column);
    if (value == NULL)
        return WEIR_OK;

    weir_status status = removes ? weir_record_put_path(record, column->name, NULL) : WEIR_OK;
    return status == WEIR_OK ? weir_record_set(record, column, *value) : status;
}
