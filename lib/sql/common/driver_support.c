/* The calls that weir offers to drivers. */
#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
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
    if (type == WEIR_TEXT || type == WEIR_BYTES || type == WEIR_JSON) {
        as_text.type = type == WEIR_BYTES ? WEIR_BYTES : WEIR_TEXT;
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

static bool is_in_word(char letter)
{
    return isalpha((unsigned char)letter) || letter == '_';
}

bool weir_db_may_add_nulls(const char *sql)
{
    static const char *const words[] = {"left",   "right", "full",    "union",
                                        "rollup", "cube",  "grouping"};

    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        for (const char *at = sql; (at = strcasestr(at, words[i])) != NULL; at++)
            if ((at == sql || !is_in_word(at[-1])) && !is_in_word(at[strlen(words[i])]))
                return true;
    return false;
}
