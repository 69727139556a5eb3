/* The calls that weir offers to drivers. */
#include <float.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weir/database.h>

weir_db_result weir_db_fail(weir_db_link *link, weir_db_result result, const char *format, ...)
{
    char message[2 * WEIR_MESSAGE_SIZE]; /* so that it is weir_error_set() that cuts, and neatly */
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    weir_error_set(&link->error, WEIR_FAILED, "%s", message);
    return result;
}

weir_db_result weir_db_no_memory(weir_db_link *link)
{
    weir_error_no_memory(&link->error);
    return WEIR_DB_FAILED;
}

bool weir_db_stopped(const weir_db_link *link)
{
    return link->context != NULL && weir_context_stopped(link->context);
}

void weir_db_waiting(const weir_db_link *link, uint64_t before_ms, uint64_t now_ms)
{
    if (link->context != NULL && before_ms < link->patience_ms && now_ms >= link->patience_ms)
        weir_context_log((weir_context *)link->context,
                         "still waiting for the database after %g seconds; another session may "
                         "hold a lock that this one needs",
                         link->patience_ms / 1e3);
}

bool weir_db_next_setting(char **rest, char separator, const char **key, char **value)
{
    const char separators[] = {separator, '\0'};
    char *setting;

    do {
        setting = strsep(rest, separators);
        if (setting == NULL)
            return false;
        setting += strspn(setting, " ");
    } while (*setting == '\0');

    char *equals = strchr(setting, '=');
    *key = equals == NULL ? "" : setting;
    *value = equals == NULL ? setting : equals + 1;
    if (equals != NULL)
        *equals = '\0';
    return true;
}

weir_value weir_db_value(weir_value_type type, const char *text, size_t size)
{
    weir_value as_text = weir_value_text(text, size);
    weir_value value = as_text;

    as_text.flags = WEIR_CONVERTED; /* a database's '12' is no number, and its '' is not null */
    if (type == WEIR_TEXT || type == WEIR_BYTES) {
        as_text.type = (uint8_t)type;
        return as_text;
    }
    if (type == WEIR_INTEGER || type == WEIR_DECIMAL) {
        if (!weir_value_read_plain_number(text, size, &value))
            return as_text;
        if (value.type == WEIR_INTEGER)
            value.type = (uint8_t)type;
        return value;
    }

    weir_buffer scratch = {0};
    weir_status status = weir_value_convert(&value, type, NULL, &scratch, NULL);
    weir_buffer_free(&scratch);
    return status == WEIR_OK && !weir_value_has_bytes(&value) ? value : as_text;
}

double weir_db_widen(float single)
{
    char text[WEIR_VALUE_ROOM];

    for (int digits = FLT_DIG; digits <= FLT_DECIMAL_DIG; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, (double)single);
        if (strtof(text, NULL) == single)
            break;
    }
    return strtod(text, NULL);
}
