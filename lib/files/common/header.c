#include <weir/header.h>

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_HEADING = 200, /* where it is repeated for the columns of its group */
    QUOTED_TITLES = 3,
};

weir_status weir_header_columns(weir_context *context, weir_name *names, size_t count,
                                const weir_columns **columns)
{
    weir_buffer storage = {0};

    *columns = weir_header_names(names, count, true, &storage) == WEIR_OK
                   ? weir_context_columns(context, names, count)
                   : NULL;
    weir_buffer_free(&storage);
    return *columns != NULL ? WEIR_OK : weir_error_no_memory(weir_context_error(context));
}

/* The heading of a column in one row. A group ends where a row above starts another. */
static weir_name heading_of(const weir_name *names, size_t count, size_t row, const size_t *starts)
{
    return row > 0 && starts[row] < starts[row - 1] ? (weir_name){0}
                                                    : names[row * count + starts[row]];
}

static void join_names(const weir_name *names, size_t rows, size_t count, weir_name *joined,
                       size_t *starts, weir_buffer *text)
{
    for (size_t column = 0; column < count; column++) {
        size_t start = text->size;
        bool is_named = names[(rows - 1) * count + column].size > 0;
        for (size_t row = 0; row < rows; row++) {
            if (names[row * count + column].size > 0 || !is_named)
                starts[row] = column;

            weir_name name = heading_of(names, count, row, starts);
            if (name.size > 0 && text->size > start)
                weir_buffer_append(text, " ", 1);
            if (name.size > 0)
                weir_buffer_append(text, name.text,
                                   name.size < LONGEST_HEADING || starts[row] == column
                                       ? name.size
                                       : weir_text_valid_prefix(name.text, LONGEST_HEADING));
        }
        joined[column].size = text->size - start;
    }
}

weir_status weir_header_stacked(weir_context *context, weir_name *names, size_t rows, size_t count,
                                const weir_columns **columns)
{
    for (size_t i = 0; i < rows * count; i++) {
        names[i].text = names[i].size > 0 ? names[i].text : "";
        weir_text_trim(&names[i].text, &names[i].size);
    }
    if (rows == 1)
        return weir_header_columns(context, names, count, columns);

    weir_name *joined = calloc(1, count * sizeof *joined + rows * sizeof(size_t));
    weir_buffer text = {0};
    if (joined != NULL && rows > 0)
        join_names(names, rows, count, joined, (size_t *)(joined + count), &text);

    weir_status status = joined != NULL && !text.failed
                             ? WEIR_OK
                             : weir_error_no_memory(weir_context_error(context));
    for (size_t i = 0, at = 0; i < count && status == WEIR_OK; at += joined[i++].size)
        joined[i].text = joined[i].size > 0 ? text.data + at : "";
    if (status == WEIR_OK)
        status = weir_header_columns(context, joined, count, columns);
    weir_buffer_free(&text);
    free(joined);
    return status;
}

weir_status weir_header_given(weir_context *context, weir_texts given, const weir_columns **columns)
{
    weir_name *names = calloc(given.count, sizeof *names);

    if (names == NULL)
        return weir_error_no_memory(weir_context_error(context));
    for (size_t i = 0; i < given.count; i++)
        names[i] = (weir_name){given.items[i].text, strlen(given.items[i].text)};

    weir_status status = weir_header_columns(context, names, given.count, columns);
    free(names);
    return status;
}

weir_status weir_header_note_title(weir_context *context, const char *file, uint64_t line,
                                   size_t index, size_t count, const char *title, size_t size)
{
    weir_buffer shown = {0};

    if (index == QUOTED_TITLES && count > index + 1)
        weir_context_note(context, "%s:%" PRIu64 ": skipped %zu more lines above the header", file,
                          line, count - index);
    if (index >= QUOTED_TITLES && count > QUOTED_TITLES + 1)
        return WEIR_OK;
    weir_text_trim(&title, &size);
    weir_text_quote(title, size, &shown);

    weir_status status = shown.failed ? weir_error_no_memory(weir_context_error(context)) : WEIR_OK;
    if (status == WEIR_OK)
        weir_context_note(context, "%s:%" PRIu64 ": skipped the title %s", file, line, shown.data);
    weir_buffer_free(&shown);
    return status;
}

void weir_header_note_footer(weir_context *context, const char *file, uint64_t line)
{
    weir_context_note(context,
                      "%s:%" PRIu64 ": dropped the notes from here to the end; `as_is` keeps them",
                      file, line);
}

static bool merge(weir_context *context, const weir_columns **all, const weir_columns **columns)
{
    const weir_columns *known = *all, *own = *columns;
    size_t count = known->count;
    weir_name *merged = malloc((count + 2 * own->count) * sizeof *merged);

    if (merged == NULL)
        return false;
    weir_name *names = merged + count + own->count;
    memcpy(merged, known->names, count * sizeof *merged);
    for (size_t i = 0; i < own->count; i++) {
        ptrdiff_t found = weir_columns_find(known, own->names[i].text);
        if (found >= 0 && weir_columns_find(own, known->names[found].text) == (ptrdiff_t)i)
            names[i] = known->names[found];
        else
            names[i] = merged[count++] = own->names[i];
    }
    *all = weir_context_columns(context, merged, count);
    *columns = weir_context_columns(context, names, own->count);
    free(merged);
    return *all != NULL && *columns != NULL;
}

weir_status weir_header_merge(weir_context *context, const char *file, const weir_columns **all,
                              const weir_columns **columns)
{
    uint64_t limit = weir_context_settings(context)->max_columns;

    if (*all == NULL)
        *all = *columns;

    size_t before = (*all)->count;
    if (*all != *columns && !merge(context, all, columns))
        return weir_error_no_memory(weir_context_error(context));
    if ((*all)->count > limit)
        return weir_context_fail(context,
                                 "%s: makes more columns than the limit of %" PRIu64
                                 "; `max_columns` raises it",
                                 file, limit);
    if ((*all)->count > before || (*all)->count > (*columns)->count)
        weir_context_note(context,
                          "%s: its columns differ from those of earlier files; a record has no "
                          "value in a column that its file lacks",
                          file);
    return WEIR_OK;
}
