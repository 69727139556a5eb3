#include "resume_version_1.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

enum { CHUNK_SIZE = 1 << 16 };

static int by_name(const void *a, const void *b)
{
    return strcmp(((const weir__old_file *)a)->name, ((const weir__old_file *)b)->name);
}

bool weir__migration_is_new(const weir__migration *work, size_t input)
{
    const weir_history *history = &work->resume->history;

    return input != SIZE_MAX && history->matches[input].stored == SIZE_MAX &&
           history->positions[input].records == 0 && !history->positions[input].is_settled;
}

bool weir__migration_index_inputs(weir__migration *work)
{
    const weir_history *history = &work->resume->history;
    weir_pool *pool = &work->resume->pool;

    work->by_path = weir_pool_alloc(pool, history->count, sizeof *work->by_path);
    work->by_last_name = weir_pool_alloc(pool, history->count, sizeof *work->by_last_name);
    work->wanted = weir_pool_alloc(pool, history->count, sizeof *work->wanted);
    if (work->by_path == NULL || work->by_last_name == NULL || work->wanted == NULL)
        return false;
    for (size_t i = 0; i < history->count; i++) {
        work->by_path[i] = (weir__old_file){history->positions[i].name, i};
        work->by_last_name[i] = (weir__old_file){basename(history->positions[i].name), i};
    }
    qsort(work->by_path, history->count, sizeof *work->by_path, by_name);
    qsort(work->by_last_name, history->count, sizeof *work->by_last_name, by_name);
    return true;
}

static size_t find_input(const weir__migration *work, const weir__old_file *list, const char *name)
{
    const weir__old_file *found = bsearch(&(weir__old_file){name, 0}, list,
                                          work->resume->history.count, sizeof *list, by_name);

    return found != NULL ? found->input : SIZE_MAX;
}

weir_status weir__migration_list_files(weir__migration *work)
{
    size_t size = weir__run_key_parse(work->old->paths).key_size;
    char *text = weir_pool_text(&work->pool, work->old->paths, size);

    work->files = weir_pool_alloc(&work->pool, size / 2 + 1, sizeof *work->files);
    if (text == NULL || work->files == NULL)
        return WEIR_NO_MEMORY;
    work->file_count = 0;
    work->meets_new = work->is_needed = false;
    for (char *path; (path = strsep(&text, "\n")) != NULL && *path != '\0';) {
        size_t input = find_input(work, work->by_path, path);
        work->meets_new |= weir__migration_is_new(work, input);
        if (input == SIZE_MAX && access(path, F_OK) == 0)
            work->is_needed = true;
        else if (input == SIZE_MAX)
            input = find_input(work, work->by_last_name, basename(path));
        work->files[work->file_count++] = (weir__old_file){path, input};
    }
    return WEIR_OK;
}

bool weir__migration_starts_with_content(const weir__migration *work, const weir__old_file *files,
                                         size_t count, bool *more)
{
    uint64_t hash = 0, left = work->old->content_size;
    char chunk[CHUNK_SIZE];

    *more = false;
    for (size_t i = 0; i < count; i++) {
        const weir__old_file *each = &files[i];
        FILE *file =
            fopen(each->input != SIZE_MAX ? work->notes[each->input].path : each->name, "rbe");
        if (file == NULL)
            return false;
        for (size_t got; !weir_context_stopped(work->context) &&
                         (got = fread(chunk, 1, left < CHUNK_SIZE ? left : CHUNK_SIZE, file)) > 0;
             left -= got)
            hash = XXH3_64bits_withSeed(chunk, got, hash);
        *more |= getc(file) != EOF;
        fclose(file);
    }
    return left == 0 && hash == work->old->content;
}

static weir_status count_record(void *arg, size_t input, const weir_record *record, uint64_t hash)
{
    weir__migration *work = arg;
    weir_position *positions = work->resume->history.positions;
    weir_origin origin = weir_record_origin(record);

    work->has_more = work->left == 0;
    if (work->has_more)
        return WEIR_OK;
    work->left--;
    work->reading = input;
    work->hash =
        XXH3_64bits_withSeed(origin.raw, origin.raw == NULL ? 0 : origin.raw_size, work->hash);
    weir_position_advance(&positions[input], hash);
    return WEIR_OK;
}

weir_status weir__migration_count_records(weir__migration *work, uint64_t records)
{
    work->left = records;
    work->hash = work->resume->old.seed;
    work->reading = 0;
    work->has_more = false;
    return weir_positions_scan(work->context, work->wanted, count_record, work);
}
