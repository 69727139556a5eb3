#include "escapes.h"

#include <string.h>

/* The size of the character at `at` if it is a control, or turns the direction of text; else 0. */
static size_t control_size(const unsigned char *at)
{
    if (at[0] < ' ' || at[0] == 0x7f)
        return 1;
    if (at[0] == 0xc2 && at[1] < 0xa0)
        return 2;
    bool turns = at[0] == 0xe2 && ((at[1] == 0x80 && at[2] >= 0xa8 && at[2] <= 0xae) ||
                                   (at[1] == 0x81 && at[2] >= 0xa6 && at[2] <= 0xa9));
    return turns ? 3 : 0;
}

void add_harmless(weir_buffer *out, const char *text, size_t size)
{
    const char *end = text + size, *valid_end = text;

    while (text < end) {
        if (text >= valid_end)
            valid_end = text + weir_text_valid_prefix(text, (size_t)(end - text));
        size_t escaped = text == valid_end ? 1 : control_size((const unsigned char *)text);
        if (escaped == 0)
            weir_buffer_append(out, text++, 1);
        for (; escaped > 0; escaped--, text++) {
            if (*text == '\n' || *text == '\t')
                weir_buffer_printf(out, "\\%c", *text == '\n' ? 'n' : 't');
            else
                weir_buffer_printf(out, "\\x%02x", (unsigned char)*text);
        }
    }
}

void add_harmless_json(weir_buffer *out, const char *json)
{
    for (const unsigned char *at = (const unsigned char *)json; *at != '\0';) {
        size_t size = *at == '\n' ? 0 : control_size(at);
        unsigned code = size == 3 ? 0x2000U | (at[1] & 0x3FU) << 6 | (at[2] & 0x3FU) : at[size / 2];

        if (size == 0)
            weir_buffer_append(out, at++, 1);
        else
            weir_buffer_printf(out, "\\u%04x", code);
        at += size;
    }
}

void add_message(weir_buffer *out, const char *text)
{
    for (const char *advice; (advice = strstr(text, "\ntry: --")) != NULL; text = advice + 1) {
        add_harmless(out, text, (size_t)(advice - text));
        weir_buffer_printf(out, "\n");
    }
    add_harmless(out, text, strlen(text));
}

void add_json_text(weir_buffer *out, const char *text)
{
    weir_buffer shown = {0};

    add_message(&shown, text);
    weir_value value = weir_value_text(shown.size > 0 ? shown.data : "", shown.size);
    weir_value_to_json(&value, out);
    out->failed |= shown.failed;
    weir_buffer_free(&shown);
}
