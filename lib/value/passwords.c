/* Finding the passwords in URLs and connection strings. */
#include <string.h>
#include <strings.h>
#include <weir/job.h>

/* If `text` starts at the "://" of a URL with a password, finds that. A password may hold a raw '@'
 * or '/', which is just the kind of URL that ends up in a message, so it runs to the last '@'. */
static bool find_in_url(const char *text, size_t *start, size_t *end)
{
    if (strncmp(text, "://", 3) != 0)
        return false;
    *start = 3 + strcspn(text + 3, ":/ \n");
    if (text[*start] != ':')
        return false;
    ++*start;
    const char *at = memrchr(text + *start, '@', strcspn(text + *start, " \n"));
    if (at == NULL)
        return false;
    *end = (size_t)(at - text);
    return true;
}

/* Likewise at the "password=" of a query or a connection string. */
static bool find_in_setting(const char *text, bool in_query, size_t *start, size_t *end)
{
    static const char *const keys[] = {"password=", "passwd=", "pwd="};

    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++) {
        *start = strlen(keys[i]);
        if (strncasecmp(text, keys[i], *start) != 0)
            continue;
        *start += text[*start] == '\'';
        *end = *start + strcspn(text + *start, text[*start - 1] == '\'' ? "'"
                                               : in_query               ? "& \n"
                                                                        : "; \n");
        return true;
    }
    return false;
}

void weir_hide_passwords(const char *text, const char *mask, weir_buffer *out)
{
    for (const char *first = text; *text != '\0';) {
        size_t start, end;
        bool in_query = text > first && (text[-1] == '?' || text[-1] == '&');
        if ((find_in_url(text, &start, &end) || find_in_setting(text, in_query, &start, &end)) &&
            end > start) {
            weir_buffer_append(out, text, start);
            weir_buffer_append(out, mask, strlen(mask));
            text += end;
        } else {
            weir_buffer_append(out, text++, 1);
        }
    }
    weir_buffer_printf(out, "%s", "");
}
