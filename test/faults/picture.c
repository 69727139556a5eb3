#include "picture.h"

#include <criterion/criterion.h>
#include <ftw.h>
#include <sqlite3.h>
#include <stdio.h>
#include <string.h>

static picture taken;

static void add_byte(uint64_t *hash, int byte)
{
    *hash = *hash * 1000003 + (uint64_t)byte + 1;
}

static int add_row(void *hash, int count, char **values, char **names)
{
    (void)names;
    for (int i = 0; i < count; i++) {
        for (const char *at = values[i] != NULL ? values[i] : "NULL"; *at != '\0'; at++)
            add_byte(hash, *at);
        add_byte(hash, '|');
    }
    return 0;
}

static uint64_t hash_database(const char *path)
{
    sqlite3 *database = NULL;
    uint64_t hash = 1;

    cr_assert(sqlite3_open(path, &database) == SQLITE_OK);
    int code = sqlite3_exec(database, "PRAGMA integrity_check; SELECT sql FROM sqlite_master",
                            add_row, &hash, NULL);
    cr_assert(code == SQLITE_OK, "%s: %s", path, sqlite3_errmsg(database));
    if (sqlite3_table_column_metadata(database, NULL, "t", NULL, NULL, NULL, NULL, NULL, NULL) == 0)
        cr_assert(sqlite3_exec(database, "SELECT * FROM t", add_row, &hash, NULL) == SQLITE_OK);
    sqlite3_close(database);
    return hash;
}

static uint64_t hash_file(const char *path)
{
    FILE *file = fopen(path, "re");
    uint64_t hash = 1;

    cr_assert(file != NULL, "cannot open %s", path);
    for (int byte; (byte = getc(file)) != EOF;)
        add_byte(&hash, byte);
    fclose(file);
    return hash;
}

static int add_file(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    const char *extension = strrchr(path + walk->base, '.');

    (void)status;
    /* A journal is part of its database, and goes when that is next opened. */
    if (extension != NULL && strcmp(extension, ".db-journal") == 0)
        return 0;
    cr_assert_lt(taken.count, PICTURE_MOST_FILES);
    picture_file *file = &taken.files[taken.count++];
    snprintf(file->path, sizeof file->path, "%s", path);
    /* Statistics hold times, so of them only their presence counts. */
    if (kind != FTW_F || strncmp(path + walk->base, "timed", 5) == 0)
        file->content = 1;
    else if (extension != NULL && strcmp(extension, ".db") == 0)
        file->content = hash_database(path);
    else
        file->content = hash_file(path);
    return 0;
}

picture picture_take(void)
{
    taken.count = 0;
    cr_assert(nftw("out", add_file, 8, FTW_PHYS) == 0);
    return taken;
}

uint64_t picture_content(const picture *picture, const char *path)
{
    for (size_t i = 0; i < picture->count; i++)
        if (strcmp(picture->files[i].path, path) == 0)
            return picture->files[i].content;
    return 0;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind;
    return walk->level == 0 ? 0 : remove(path);
}

void picture_wipe(void)
{
    cr_assert(nftw("out", remove_entry, 8, FTW_DEPTH | FTW_PHYS) == 0);
}
