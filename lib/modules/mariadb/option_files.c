/* Reading option files as the mariadb command does.
 *
 * The client library can read them, but it does not know `ssl`, takes a bare
 * `ssl-verify-server-cert` for "off", and lets a file overrule the address. */
#include "mariadb.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_INCLUDE_DEPTH = 10 };

typedef struct reader {
    maria_settings *list;
    const char *group; /* beside those that every client reads */
    weir_error *error;
    unsigned depth;
} reader;

static weir_status read_file(reader *self, const char *path, bool required);

static char *trim(char *text)
{
    char *end = strchr(text, '\0');

    while (end > text && isspace((unsigned char)end[-1]))
        *--end = '\0';
    return text + strspn(text, " \t");
}

static bool skip(char **text, const char *prefix)
{
    bool found = strncmp(*text, prefix, strlen(prefix)) == 0;

    *text += found ? strlen(prefix) : 0;
    return found;
}

/* A # inside a word is kept, since passwords have them. */
static void cut_comment(char *line)
{
    char quote = '\0';

    for (char *at = line; *at != '\0'; at++) {
        if (*at == '\\' && at[1] != '\0') {
            at++;
        } else if (*at == quote) {
            quote = '\0';
        } else if (quote == '\0' && (*at == '"' || *at == '\'')) {
            quote = *at;
        } else if (quote == '\0' && *at == '#' && at > line && isspace((unsigned char)at[-1])) {
            *at = '\0';
            return;
        }
    }
}

static char *unquote(char *value)
{
    static const char escapes[] = "ntrbs\"'\\", meanings[] = "\n\t\r\b \"'\\";
    size_t size = strlen(value);

    if (size >= 2 && (*value == '"' || *value == '\'') && value[size - 1] == *value) {
        value[size - 1] = '\0';
        value++;
    }
    char *to = value;
    for (const char *from = value; *from != '\0'; from++) {
        const char *escape = *from == '\\' && from[1] != '\0' ? strchr(escapes, from[1]) : NULL;
        *to++ = escape == NULL ? *from : meanings[escape - escapes];
        from += escape != NULL;
    }
    *to = '\0';
    return value;
}

/* Options of other programs are passed over. */
static weir_status read_option(reader *self, char *line)
{
    cut_comment(line);
    char *key = trim(strsep(&line, "="));
    const char *value = line == NULL ? NULL : unquote(trim(line));

    for (char *dash; (dash = strchr(key, '-')) != NULL;)
        *dash = '_';
    (void)skip(&key, "loose_");
    if (skip(&key, "skip_") || skip(&key, "disable_"))
        value = "";
    (void)skip(&key, "enable_");

    maria_setting setting = maria_setting_called(key);
    if (setting == MARIA_SETTING_COUNT)
        return WEIR_OK;
    if (maria_is_switch(setting))
        value = value == NULL ? "on" : *value == '\0' ? "off" : value;
    if (value == NULL || *value == '\0') {
        self->list->values[setting] = NULL;
        return WEIR_OK;
    }
    self->list->values[setting] = weir_pool_text(&self->list->pool, value, strlen(value));
    return self->list->values[setting] == NULL ? weir_error_no_memory(self->error) : WEIR_OK;
}

static weir_status read_in_folder(reader *self, const char *folder, const char *name)
{
    char path[PATH_MAX];

    return folder != NULL && snprintf(path, sizeof path, "%s/%s", folder, name) < PATH_MAX
               ? read_file(self, path, false)
               : WEIR_OK;
}

static int is_option_file(const struct dirent *entry)
{
    const char *ending = strrchr(entry->d_name, '.');

    return ending != NULL && strcmp(ending, ".cnf") == 0;
}

/* As for the mariadb command, what is missing or someone else's does not count. */
static weir_status judge_unread(reader *self, const char *path, bool required)
{
    if (errno == ENOMEM)
        return weir_error_no_memory(self->error);
    if (!required && (errno == ENOENT || errno == ENOTDIR || errno == EACCES))
        return WEIR_OK;
    return weir_error_set(self->error, WEIR_FAILED, "cannot read the option file %s: %s", path,
                          strerror(errno));
}

static weir_status read_folder(reader *self, const char *folder)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, is_option_file, alphasort);
    weir_status status = WEIR_OK;

    if (count < 0)
        return judge_unread(self, folder, false);
    for (int i = 0; i < count; i++) {
        if (status == WEIR_OK)
            status = read_in_folder(self, folder, entries[i]->d_name);
        free(entries[i]);
    }
    free((void *)entries);
    return status;
}

static bool is_our_group(const reader *self, char *heading)
{
    const char *name = trim(strsep(&heading, "]"));

    return strcasecmp(name, "client") == 0 || strcasecmp(name, "client-server") == 0 ||
           strcasecmp(name, "client-mariadb") == 0 || strcasecmp(name, self->group) == 0;
}

static weir_status read_line(reader *self, char *line, bool *in_group)
{
    if (skip(&line, "!includedir"))
        return read_folder(self, trim(line));
    if (skip(&line, "!include"))
        return read_file(self, trim(line), false);
    if (skip(&line, "["))
        *in_group = is_our_group(self, line);
    else if (*in_group && *line != '\0' && *line != '#' && *line != ';')
        return read_option(self, line);
    return WEIR_OK;
}

static weir_status read_file(reader *self, const char *path, bool required)
{
    if (self->depth == MAX_INCLUDE_DEPTH)
        return weir_error_set(self->error, WEIR_FAILED,
                              "option files include each other more than %d deep, at %s",
                              MAX_INCLUDE_DEPTH, path);
    FILE *file = fopen(path, "re");
    if (file == NULL)
        return judge_unread(self, path, required);

    weir_status status = WEIR_OK;
    char *line = NULL;
    size_t capacity = 0;
    bool in_group = false;

    self->depth++;
    while (status == WEIR_OK && getline(&line, &capacity, file) >= 0)
        status = read_line(self, trim(line), &in_group);
    self->depth--;
    if (status == WEIR_OK && !feof(file))
        status = judge_unread(self, path, true);
    free(line);
    (void)fclose(file);
    return status;
}

weir_status maria_read_option_files(const char *only, const char *group, maria_settings *list,
                                    weir_error *error)
{
    reader self = {list, group == NULL ? "weir" : group, error, 0};
    const char *home = getenv("MARIADB_HOME");
    const char *folders[] = {"/etc", "/etc/mysql", home != NULL ? home : getenv("MYSQL_HOME")};
    weir_status status = WEIR_OK;

    if (only != NULL)
        return read_file(&self, only, true);
    for (size_t i = 0; i < sizeof folders / sizeof *folders && status == WEIR_OK; i++)
        status = read_in_folder(&self, folders[i], "my.cnf");
    return status == WEIR_OK ? read_in_folder(&self, getenv("HOME"), ".my.cnf") : status;
}
