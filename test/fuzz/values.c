/* The input is a line of text and perhaps a line with a format. Whatever the text converts to must
 * print as text that converts to the same again, and exact arithmetic must undo itself. */
#include <stdlib.h>
#include <string.h>
#include <weir/value.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_same_worth(const weir_value *a, const weir_value *b)
{
    int order = 1;

    if (!weir_value_compare(a, b, &order) || order != 0)
        abort();
}

static void check_printing(const weir_value *value)
{
    char room[WEIR_VALUE_ROOM], room_again[WEIR_VALUE_ROOM];
    size_t size, size_again;
    const char *text = weir_value_print(value, room, &size);
    weir_value again = weir_value_text(text, size);
    weir_buffer scratch = {0};

    if (weir_value_convert(&again, value->type, NULL, &scratch, NULL) != WEIR_OK)
        abort();
    const char *text_again = weir_value_print(&again, room_again, &size_again);
    if (size != size_again || memcmp(text, text_again, size) != 0)
        abort();
    weir_buffer_free(&scratch);
}

static void check_undoing(const weir_value *value, weir_operation operation, weir_operation inverse)
{
    const weir_value other = weir_value_number("-12.5", 5);
    weir_buffer first = {0}, second = {0};
    weir_value changed, back;

    if (weir_value_compute(operation, value, &other, &changed, &first, NULL) == WEIR_OK &&
        weir_value_compute(inverse, &changed, &other, &back, &second, NULL) == WEIR_OK)
        check_same_worth(value, &back);
    weir_buffer_free(&first);
    weir_buffer_free(&second);
}

static void check_type(const char *text, size_t size, weir_value_type type,
                       const weir_spelling *spelling)
{
    weir_value value = weir_value_text(text, size), plain;
    weir_buffer scratch = {0};
    weir_error error;

    if (weir_spelling_check(spelling, type, &error) == WEIR_OK &&
        weir_value_convert(&value, type, spelling, &scratch, &error) == WEIR_OK &&
        value.type != WEIR_NULL) {
        check_printing(&value);
        if (type == WEIR_INTEGER || type == WEIR_DECIMAL) {
            check_undoing(&value, WEIR_ADD, WEIR_SUBTRACT);
            check_undoing(&value, WEIR_MULTIPLY, WEIR_DIVIDE);
            if (spelling->format == NULL && weir_value_read_plain_number(text, size, &plain))
                check_same_worth(&value, &plain);
        }
        if (type == WEIR_TIMESTAMP && spelling->format == NULL &&
            weir_value_read_iso_time(text, size, &plain))
            check_same_worth(&value, &plain);
    }
    weir_buffer_free(&scratch);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const uint8_t *end = memchr(data, '\n', size);
    size_t length = end != NULL ? (size_t)(end - data) : size;
    char *format = end != NULL ? strndup((const char *)end + 1, size - length - 1) : NULL;
    char *text = malloc(length); /* of just this size, so that reading past it shows */

    if (text != NULL) {
        memcpy(text, data, length);
        for (weir_value_type type = WEIR_INTEGER; type <= WEIR_TIMESTAMP; type++)
            check_type(text, length, type, &(weir_spelling){.format = format});
    }
    free(text);
    free(format);
    return 0;
}
