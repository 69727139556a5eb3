#include "changes.h"

#include <ctype.h>
#include <errno.h>
#include <iconv.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef weir__csv_trial trial;

enum { SHOWN_BYTES = 30, FLAGS_ROOM = 200 };

bool weir__csv_offer(weir_advice *advice, const trial *next, weir__csv_change change,
                     const char *flags, const char *reason)
{
    trial marked = *next;

    /* Once any width will do, a wrong dialect would read cleanly too. */
    if (next->options.short_rows && (next->changed & 1U << WEIR__CSV_NEW_WIDTH) &&
        (change == WEIR__CSV_NEW_QUOTING || change == WEIR__CSV_NEW_AS_IS))
        return false;
    marked.changed |= 1U << change;
    return marked.changed != next->changed &&
           weir_advice_offer(advice, &marked, flags, "%s", reason);
}

/* A pattern for the start of a line. Next time its numbers will be others, so they match any. */
static void spell_pattern(const char *text, size_t size, bool any_numbers, weir_buffer *pattern)
{
    size_t shown = weir_text_valid_prefix(text, size < SHOWN_BYTES ? size : SHOWN_BYTES);

    weir_buffer_printf(pattern, "^");
    for (size_t at = 0; at < shown; at++) {
        unsigned char byte = (unsigned char)text[at];
        if (any_numbers && isdigit(byte)) {
            if (at == 0 || !isdigit((unsigned char)text[at - 1]))
                weir_buffer_printf(pattern, "\\d+");
        } else if (byte < ' ') {
            weir_buffer_printf(pattern, "\\x%02x", byte);
        } else {
            weir_buffer_printf(pattern, "%s%c", strchr("\\^$.|?*+()[]{}", byte) != NULL ? "\\" : "",
                               byte);
        }
    }
    if (shown == size)
        weir_buffer_printf(pattern, "$");
}

/* The line on which the pattern first matches a row, or 0. */
static uint64_t first_match(weir__csv_until *until, const weir__csv_guess *guess, const char *end)
{
    uint64_t line = guess->data_line;

    for (const char *at = guess->data; at < end;) {
        if (weir__csv_until_matches(until, at, end))
            return line;
        for (const char *next = weir__csv_read_row(&guess->rules.dialect, at, end, NULL, 0).next;
             at < next; line++)
            at = weir__csv_next_line(at, next);
    }
    return 0;
}

/* Returns false if the pattern does not suit. */
static bool offer_pattern(weir_advice *advice, const trial *now, const weir__csv_guess *guess,
                          uint64_t line, weir_buffer *pattern, const char *reason)
{
    char flags[FLAGS_ROOM];
    trial next = *now;
    weir_error error;

    weir_buffer_append(pattern, "", 1);
    if (pattern->failed) {
        advice->out_of_memory = true;
        return false;
    }

    weir_status status = weir__csv_until_create(pattern->data, &next.options.until, &error);
    bool suits =
        status == WEIR_OK && first_match(next.options.until, guess, now->top.end) == line &&
        weir_advice_spell(flags, sizeof flags, "--until", pattern->data, pattern->size - 1);
    if (suits)
        weir__csv_offer(advice, &next, WEIR__CSV_NEW_END, flags, reason);
    advice->out_of_memory |= status == WEIR_NO_MEMORY;
    weir__csv_until_destroy(next.options.until);
    return suits;
}

void weir__csv_offer_until(weir_advice *advice, const trial *now, const weir__csv_guess *guess,
                           uint64_t line, const char *reason)
{
    const char *text = guess->data, *end = now->top.end;
    weir_buffer pattern = {0};

    for (uint64_t at = guess->data_line; at < line; at++)
        text = weir__csv_next_line(text, end);

    /* An excerpt cannot show that a looser pattern matches no earlier row. */
    size_t size = (size_t)(weir__csv_line_end(text, end) - text);
    bool any_numbers = !now->is_excerpt && size > 0 && (text[0] < '0' || text[0] > '9');
    spell_pattern(text, size, any_numbers, &pattern);
    if (!offer_pattern(advice, now, guess, line, &pattern, reason) && any_numbers) {
        pattern.size = 0;
        spell_pattern(text, size, false, &pattern);
        offer_pattern(advice, now, guess, line, &pattern, reason);
    }
    weir_buffer_free(&pattern);
}

void weir__csv_offer_columns(weir_advice *advice, const trial *now, const weir__csv_guess *guess,
                             uint64_t skip, size_t more, const char *reason)
{
    const weir__csv_rules *rules = &guess->rules;
    const char *at = rules->header, *end = at + rules->header_size;
    char names[FLAGS_ROOM], start[48], flags[FLAGS_ROOM];
    size_t size = 0;

    if (rules->header_size + more >= sizeof names || guess->header_rows > 1 ||
        !weir__csv_is_ordinary(&rules->dialect) || now->options.place.header_first > 0)
        return;
    for (size_t i = 0; i < rules->count + more; i++) {
        weir_value name = weir__csv_read_field(&rules->dialect, &at, end);
        if (weir__csv_unquote(&rules->dialect, &name) != WEIR__CSV_READY ||
            memchr(name.text, ',', name.size) != NULL)
            return;
        memcpy(names + size, name.text, name.size);
        size += name.size;
        names[size++] = ',';
    }

    trial next = *now;
    next.options.columns = rules->count + more;
    next.options.place.headerless = true;
    next.options.place.skip = skip;
    snprintf(start, sizeof start, "--skip %" PRIu64 " --columns", skip);
    if (weir_advice_spell(flags, sizeof flags, start, names, size - 1))
        weir__csv_offer(advice, &next, WEIR__CSV_NEW_TOP, flags, reason);
}

const char *weir__csv_wide_encoding(weir__csv_top top)
{
    const char *text = top.text;

    if (top.end - text < 4)
        return NULL;
    if (memcmp(text, "\xFF\xFE\0\0", 4) == 0)
        return "utf-32";
    if (memcmp(text, "\xFF\xFE", 2) == 0 || memcmp(text, "\xFE\xFF", 2) == 0)
        return "utf-16";
    if ((text[0] == '\0') == (text[1] == '\0') || (text[0] == '\0') != (text[2] == '\0') ||
        (text[1] == '\0') != (text[3] == '\0'))
        return NULL;
    return text[0] == '\0' ? "utf-16be" : "utf-16le";
}

/* Text that has letters in UTF-8 above its first bad byte is damaged, and in no other encoding. */
static const char *narrow_encoding(weir__csv_top top)
{
    const char *bad = top.text + weir_text_valid_prefix(top.text, (size_t)(top.end - top.text));

    for (const char *at = top.text; at + 4 < bad; at++) {
        if ((unsigned char)*at > 0x7F)
            return NULL;
    }
    return "windows-1252";
}

void weir__csv_offer_encodings(weir_advice *advice, const trial *now)
{
    const char *wide = weir__csv_wide_encoding(now->top),
               *name = wide != NULL ? wide : narrow_encoding(now->top);
    size_t left = (size_t)(now->top.end - now->top.text), room = 3 * left;

    if (now->has_encoding || name == NULL)
        return;

    iconv_t converter = iconv_open("UTF-8", name);
    if ((intptr_t)converter == -1)
        return;

    char *text = malloc(room), *out = text, *in = (char *)now->top.text, flags[32];
    advice->out_of_memory |= text == NULL;
    if (text != NULL && (iconv(converter, &in, &left, &out, &room) != (size_t)-1 ||
                         (errno == EINVAL && now->top.extent != WEIR__CSV_ALL))) {
        trial next = *now;
        next.has_encoding = true;
        next.top.text = text;
        next.top.end = out;
        snprintf(flags, sizeof flags, "--encoding %s", name);
        weir__csv_offer(advice, &next, WEIR__CSV_NEW_ENCODING, flags,
                        wide != NULL ? "it is Unicode text from Windows"
                                     : "the text is Western European");
    }
    free(text);
    iconv_close(converter);
}
