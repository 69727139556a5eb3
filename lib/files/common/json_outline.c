#include "json_outline.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>

typedef weir__json_members members;

enum { DEEPEST_PATH = 4, PATH_ROOM = 120, COMPARED_KEYS = 8 };

static const char *pass_space(const char *at, const char *end)
{
    while (at < end && (*at == ' ' || *at == '\n' || *at == '\r' || *at == '\t'))
        at++;
    return at;
}

static const char *pass_string(const char *at, const char *end)
{
    for (at++; at < end && *at != '"'; at++)
        at += *at == '\\' && at + 1 < end;
    return at + (at < end);
}

static const char *pass_value(const char *at, const char *end)
{
    size_t depth = 0;

    while (at < end && (depth > 0 || (*at != ',' && *at != ']' && *at != '}'))) {
        char byte = *at;
        at = byte == '"' ? pass_string(at, end) : at + 1;
        depth += byte == '[' || byte == '{';
        depth -= byte == ']' || byte == '}';
        if (depth == 0 && (byte == '"' || byte == ']' || byte == '}'))
            break;
    }
    return at;
}

members weir__json_members_of(const char *text, size_t size)
{
    return (members){.at = text + 1, .end = text + size, .in_object = text[0] == '{'};
}

bool weir__json_next_member(members *list)
{
    const char *end = list->end, *at = pass_space(list->at, end);

    list->is_closed = at < end && *at == (list->in_object ? '}' : ']');
    if (at == end || list->is_closed || (list->count > 0 && *at++ != ','))
        return false;
    at = pass_space(at, end);
    if (list->in_object) {
        if (at == end || *at != '"')
            return false;
        list->key = at;
        list->key_size = (size_t)(pass_string(at, end) - at);
        at = pass_space(at + list->key_size, end);
        if (at == end || *at != ':')
            return false;
        at = pass_space(at + 1, end);
    }
    list->value = at;
    list->at = pass_value(at, end);
    list->size = (size_t)(list->at - at);
    list->count += list->size > 0;
    return list->size > 0;
}

bool weir__json_is_at(const char *text, size_t size)
{
    const char *end = text + size, *at = pass_space(text, end);

    if (at == end || (*at != '{' && *at != '['))
        return false;

    members list = weir__json_members_of(at, (size_t)(end - at));
    if (!weir__json_next_member(&list))
        return false;
    if (*at == '{' || *list.value == '{')
        return true;

    const char *after = pass_value(at, end);
    return strchr("[\"-0123456789", *list.value) != NULL &&
           (after == end ? *list.value == '[' || end[-1] == ']' : *after == '\n' || *after == '\r');
}

static bool shares_key(const members *one, const members *other)
{
    members keys = weir__json_members_of(one->value, one->size);

    while (weir__json_next_member(&keys) && keys.count <= COMPARED_KEYS) {
        members others = weir__json_members_of(other->value, other->size);
        while (weir__json_next_member(&others) && others.count <= COMPARED_KEYS) {
            if (keys.key_size == others.key_size &&
                memcmp(keys.key, others.key, keys.key_size) == 0)
                return true;
        }
    }
    return false;
}

bool weir__json_is_keyed(const char *text, size_t size)
{
    members list = weir__json_members_of(text, size), last = {0};
    size_t alike = 0;

    while (text[0] == '{' && weir__json_next_member(&list)) {
        if (*list.value != '{')
            return false;
        alike += last.value != NULL && shares_key(&last, &list);
        last = list;
    }
    return alike > 0 && 2 * alike >= list.count;
}

typedef enum { ONE_RECORD, OBJECTS, TABLE, ROWS, KEYED } json_shape;

typedef struct {
    const char *text;
    size_t size;
    json_shape shape;
} json_trial;

static size_t count_cells(const members *row, bool *all_strings)
{
    members cells = weir__json_members_of(row->value, row->size);

    for (*all_strings = true; weir__json_next_member(&cells);)
        *all_strings &= *cells.value == '"';
    return cells.is_closed ? cells.count : SIZE_MAX;
}

static bool try_shape(weir_advice *advice, const void *options)
{
    const json_trial *trial = options;
    members list = weir__json_members_of(trial->text, trial->size);
    size_t width = 0;

    (void)advice;
    if (trial->shape == ONE_RECORD || trial->shape == KEYED)
        return trial->shape == ONE_RECORD || weir__json_is_keyed(trial->text, trial->size);
    while (!list.in_object && weir__json_next_member(&list)) {
        bool all_strings = false;
        if (*list.value != (trial->shape == OBJECTS ? '{' : '['))
            return false;

        size_t cells = trial->shape == TABLE ? count_cells(&list, &all_strings) : SIZE_MAX;
        width = list.count == 1 ? cells : width;
        if (cells != SIZE_MAX && (cells != width || (list.count == 1 && !all_strings)))
            return false;
    }
    return list.count > 0;
}

/* `path` is a JSON Pointer, in PATH_ROOM bytes. */
static void offer_at(weir_advice *advice, const char *from, char *path, int depth, const char *text,
                     size_t size)
{
    static const char *const shapes[][2] = {
        [OBJECTS] = {"", "each object there is a record"},
        [TABLE] = {" --shape table", "the first array has the columns' names"},
        [ROWS] = {" --shape rows", "each array is a record"},
        [KEYED] = {" --shape keyed", "each key has a record"},
    };
    char place[2 * PATH_ROOM] = "", flags[3 * PATH_ROOM];
    size_t count = advice->count, length = strlen(path);

    if (length > 0 && !weir_advice_spell(place, sizeof place, " --records-at", path, length))
        return;
    for (json_shape shape = OBJECTS; shape <= KEYED; shape++) {
        snprintf(flags, sizeof flags, "%s%s%s", from, place, shapes[shape][0]);
        if (flags[0] != '\0')
            weir_advice_offer(advice, &(json_trial){text, size, shape}, flags + (flags[0] == ' '),
                              "%s", shapes[shape][1]);
    }

    members list = weir__json_members_of(text, size);
    bool goes_on = text[0] == '{' && depth < DEEPEST_PATH && advice->count == count;
    while (goes_on && weir__json_next_member(&list)) {
        size_t key = list.key_size - 2;
        if ((*list.value != '{' && *list.value != '[') || list.size < 4 ||
            length + key + 2 > PATH_ROOM || key == 0 || strcspn(list.key + 1, "\"\\/~") < key)
            continue;
        snprintf(path + length, PATH_ROOM - length, "/%.*s", (int)key, list.key + 1);
        offer_at(advice, from, path, depth + 1, list.value, list.size);
    }
    path[length] = '\0';
}

void weir__json_advise(const char *text, size_t size, bool choose_source, weir_advice *advice)
{
    const char *end = text + size, *at = pass_space(text, end),
               *next = pass_space(pass_value(at, end), end);
    json_trial whole = {at, (size_t)(end - at), ONE_RECORD};
    char path[PATH_ROOM] = "";

    *advice = (weir_advice){.trial = try_shape};
    if (at == end || (*at != '{' && *at != '['))
        return;
    if (*at == '{' && next < end && *next == '{') {
        if (choose_source)
            weir_advice_offer(advice, &whole, "--from jsonl", "each object is a record");
        return;
    }
    offer_at(advice, choose_source ? "--from json" : "", path, 0, at, whole.size);
    if (*at == '{')
        weir_advice_offer(advice, &whole,
                          choose_source ? "--from json --records-at /" : "--records-at /",
                          "the file is one record");
}
