/* A value's name depends on nothing but the value, so it is the same from run to run.
 *
 * Letters, digits and harmless marks stand for themselves; every other byte is %XX. If there are
 * capitals, a ~ and hexadecimal digits follow, with a bit for each character that is one. A value
 * never shows a % or ~ of its own, so even with letter case ignored, the name gives the value back.
 * Only an over-long name does not: it is cut, and ends in ~~ and a 128-bit hash. */
#include "template.h"

#include "files/common/system.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <utf8proc.h>
#include <xxhash.h>

enum { HASH_ENDING = 2 + 32, LEAST_ROOM = HASH_ENDING + 6 };

static const uint32_t null_size = UINT32_MAX;
static const char harmless[] = "-_.,+=@ ()";
static const char hive_null[] = "__HIVE_DEFAULT_PARTITION__";

/* Copies text up to the next slot or the end, undoubling braces. NULL for a lone closing one. */
static const char *take_literal(const char *at, char **out)
{
    for (; *at != '\0' && (*at != '{' || at[1] == '{'); at++) {
        if ((*at == '{' || *at == '}') && at[0] != at[1])
            return NULL;
        at += *at == '{' || *at == '}';
        *(*out)++ = *at;
    }
    *(*out)++ = '\0';
    return at;
}

static weir_status take_slots(weir__template *template, const char *path, weir_error *error)
{
    char *out = template->text;

    template->before = out;
    for (const char *at = take_literal(path, &out); at != NULL; at = take_literal(at, &out)) {
        if (*at == '\0')
            return WEIR_OK;
        size_t size = strcspn(++at, "{}");
        if (size == 0 || at[size] != '}')
            break;
        weir__template_slot *slot = &template->slots[template->count++];
        slot->column.name = memcpy(out, at, size);
        out[size] = '\0';
        slot->after = out += size + 1;
        at += size + 1;
    }
    return weir_error_set(error, WEIR_INVALID,
                          "a brace in `path` must be part of {column}; write {{ or }} for itself");
}

static size_t last_name_size(const char *text)
{
    const char *slash = strrchr(text, '/');

    return strlen(slash != NULL ? slash + 1 : text);
}

/* Shares out one file or folder name among the slots in it, from `first` on. */
static weir_status plan_name(weir__template *template, size_t first, size_t *end, weir_error *error)
{
    weir__template_slot *slots = template->slots;
    size_t fixed = last_name_size(first == 0 ? template->before : slots[first - 1].after);

    for (*end = first; *end < template->count;) {
        weir__template_slot *slot = &slots[(*end)++];
        fixed += strcspn(slot->after, "/");
        if (strchr(slot->after, '/') != NULL || *end == template->count)
            break;
        const char *boundary = strpbrk(slot->after, harmless);
        if (boundary == NULL)
            return weir_error_set(error, WEIR_INVALID,
                                  "`path` needs a mark such as - or _ between {%s} and {%s}, or "
                                  "two pairs of values could share a file",
                                  slot->column.name, slot[1].column.name);
        slot->boundary = *boundary;
    }
    if (fixed + (*end - first) * LEAST_ROOM > NAME_MAX)
        return weir_error_set(error, WEIR_INVALID, "a name in `path` leaves no room for {%s}",
                              slots[first].column.name);
    for (size_t i = first; i < *end; i++)
        slots[i].room = (NAME_MAX - fixed) / (*end - first);
    return WEIR_OK;
}

static bool has_idle_folder(const char *after)
{
    for (const char *name = after; (name = strchr(name, '/')) != NULL;) {
        size_t size = strcspn(++name, "/");
        if (name[size] == '/' && size <= 2 && strspn(name, ".") == size)
            return true;
    }
    return false;
}

weir_status weir__template_parse(weir__template *template, const char *path, weir_error *error)
{
    size_t size = strlen(path) + 1;

    *template = (weir__template){.text = malloc(size),
                                 .slots = calloc(size / 3 + 1, sizeof *template->slots)};
    if (template->text == NULL || template->slots == NULL)
        return weir_error_no_memory(error);

    weir_status status = take_slots(template, path, error);
    for (size_t i = 0; i < template->count && status == WEIR_OK; i++) {
        const char *after = template->slots[i].after;
        bool nameless = i + 1 == template->count && strchr(after, '/') != NULL &&
                        strspn(strrchr(after, '/') + 1, ".") == last_name_size(after);
        if (nameless || has_idle_folder(after))
            return weir_error_set(error, WEIR_INVALID,
                                  "after {%s}, each part of `path` must be a name, not . or ..",
                                  template->slots[i].column.name);
    }
    for (size_t first = 0; first < template->count && status == WEIR_OK;)
        status = plan_name(template, first, &first, error);
    return status;
}

void weir__template_free(weir__template *template)
{
    free(template->text);
    free(template->slots);
    *template = (weir__template){0};
}

void weir__template_find_partitions(weir__template *template)
{
    for (size_t i = 0; i < template->count; i++) {
        weir__template_slot *slot = &template->slots[i];
        const char *before = i == 0 ? template->before : slot[-1].after;

        slot->is_partition = (i == 0 || strchr(before, '/') != NULL) &&
                             last_name_size(before) > 1 && before[strlen(before) - 1] == '=' &&
                             slot->after[0] == '/';
        if (slot->is_partition)
            slot->boundary = '=';
    }
}

void weir__template_key(const weir__template *template, const weir_record *record, weir_buffer *key)
{
    for (size_t i = 0; i < template->count; i++) {
        const weir_value *value = weir_record_get(record, &template->slots[i].column);
        if (value == NULL || value->type == WEIR_NULL) {
            weir_buffer_append(key, &null_size, sizeof null_size);
            continue;
        }
        char room[WEIR_VALUE_ROOM];
        size_t size;
        const char *text = weir_value_print(value, room, &size);
        weir_buffer_append(key, &(uint32_t){(uint32_t)size}, sizeof(uint32_t));
        weir_buffer_append(key, text, size);
    }
}

typedef enum { ESCAPED, SMALL, CAPITAL } showing;

static bool is_composed(utf8proc_int32_t letter)
{
    utf8proc_int32_t parts[8];
    const utf8proc_option_t options = UTF8PROC_COMPOSE | UTF8PROC_STABLE;
    utf8proc_ssize_t count = utf8proc_decompose_char(letter, parts, 8, options, NULL);

    return count > 0 && count <= 8 && utf8proc_normalize_utf32(parts, count, options) == 1 &&
           parts[0] == letter;
}

/* A letter is shown only if no other, and no pair, could be taken for it, but for its capital. */
static showing show_letter(utf8proc_int32_t letter)
{
    utf8proc_category_t category = utf8proc_category(letter);
    bool jamo = letter >= 0x1100 && letter <= 0x11FF; /* these join into syllables */
    utf8proc_int32_t folded[4];

    if ((category != UTF8PROC_CATEGORY_LL && category != UTF8PROC_CATEGORY_LU &&
         category != UTF8PROC_CATEGORY_LO && category != UTF8PROC_CATEGORY_ND) ||
        jamo || !is_composed(letter) ||
        utf8proc_decompose_char(letter, folded, 4, UTF8PROC_CASEFOLD, NULL) != 1 ||
        utf8proc_tolower(utf8proc_toupper(folded[0])) != folded[0])
        return ESCAPED;
    if (letter == folded[0])
        return SMALL;
    return letter == utf8proc_toupper(folded[0]) ? CAPITAL : ESCAPED;
}

static showing show(const weir__template_slot *slot, utf8proc_int32_t character, bool at_edge)
{
    if (character <= 0 || character == slot->boundary)
        return ESCAPED;
    if (character > SCHAR_MAX || strchr(harmless, character) == NULL)
        return show_letter(character);
    return at_edge && (character == '.' || character == ' ') ? ESCAPED : SMALL;
}

/* DuckDB also takes the word NULL for one. */
static bool looks_null(const char *text, size_t size)
{
    return (size == strlen(hive_null) && memcmp(text, hive_null, size) == 0) ||
           (size == strlen("null") && strncasecmp(text, "null", size) == 0);
}

static void fill_slot(const weir__template_slot *slot, const char *text, size_t size,
                      weir_buffer *path)
{
    uint8_t capitals[NAME_MAX / 4 + 1] = {0};
    size_t start = path->size, cut = start, digits = 0, at = 0;

    for (size_t index = 0; at < size && path->size - start < slot->room && !path->failed; index++) {
        utf8proc_int32_t character;
        utf8proc_ssize_t read =
            utf8proc_iterate((const uint8_t *)text + at, (utf8proc_ssize_t)(size - at), &character);
        size_t length = read > 0 ? (size_t)read : 1;
        showing shown = show(slot, character, at == 0 || at + length == size);

        if (slot->is_partition && at == 0 && looks_null(text, size))
            shown = ESCAPED;
        if (shown != ESCAPED)
            weir_buffer_append(path, text + at, length);
        for (size_t i = 0; shown == ESCAPED && i < length; i++)
            weir_buffer_printf(path, "%%%02X", (unsigned char)text[at + i]);
        if (shown == CAPITAL && !slot->is_partition) {
            capitals[index / 4] |= (uint8_t)(1U << index % 4);
            digits = index / 4 + 1;
        }
        if (path->size - start + HASH_ENDING <= slot->room)
            cut = path->size;
        at += length;
    }
    for (size_t i = 0; i < digits; i++)
        weir_buffer_printf(path, i == 0 ? "~%x" : "%x", capitals[i]);

    if (at < size || path->size - start > slot->room) {
        XXH128_hash_t hash = XXH3_128bits(text, size);
        path->size = cut;
        weir_buffer_printf(path, "~~%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
    }
}

void weir__template_fill(const weir__template *template, const char *key, weir_buffer *path)
{
    for (size_t i = 0; i < template->count; i++) {
        uint32_t size;
        memcpy(&size, key, sizeof size);
        key += sizeof size;
        if (template->slots[i].is_partition && (size == null_size || size == 0)) {
            weir_buffer_printf(path, "%s", size == 0 ? "" : hive_null);
        } else if (size == null_size || size == 0) {
            weir_buffer_printf(path, size == 0 ? "~empty" : "~null");
        } else {
            fill_slot(&template->slots[i], key, size, path);
            key += size;
        }
        weir_buffer_printf(path, "%s", template->slots[i].after);
    }
}
