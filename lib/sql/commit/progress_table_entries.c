#include "progress_table.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* The values of the column `finished` in an input's row. */
enum { PARTIAL, SETTLED, COMPLETE };

enum { HEX_DIGITS = 8 };

/* The rank's line cannot be mistaken for a path, because a path starts with a slash. */
weir__run_key weir__run_key_parse(const char *key)
{
    const char *line = strstr(key, "\nrank ");
    char *end;

    if (line == NULL)
        return (weir__run_key){strlen(key), 0, 1};

    weir__run_key share = {(size_t)(line + 1 - key), strtoul(line + strlen("\nrank "), &end, 10),
                           0};
    if (strncmp(end, " of ", strlen(" of ")) == 0)
        share.count = strtoul(end + strlen(" of "), NULL, 10);
    return share;
}

static bool reads_increments(const char *key)
{
    return strncmp(key, "increment ", strlen("increment ")) == 0;
}

static uint64_t read_increment_rows(const weir__progress_row *row)
{
    if (row->reason[0] == '\0' && reads_increments(row->paths))
        return WEIR__UNCOUNTED_ROWS;
    return strtoull(row->reason, NULL, 10);
}

weir__run_entry weir__run_entry_of(const weir__progress_row *row)
{
    return (weir__run_entry){.id = row->load_id,
                             .job = row->job,
                             .key = row->paths,
                             .tables = row->targets,
                             .token = row->content,
                             .empty_tables = row->content_size,
                             .is_once = row->records != 0,
                             .added_rows = row->part,
                             .digest = row->consumed,
                             .increment_rows = read_increment_rows(row),
                             .finished = row->finished != 0,
                             .stamp = row->stamp,
                             .memory = row->memory};
}

weir__progress_row weir__run_entry_row(const weir__run_entry *run, weir_buffer *text)
{
    bool is_counted = run->increment_rows < WEIR__UNCOUNTED_ROWS &&
                      (run->increment_rows > 0 || reads_increments(run->key));

    text->size = 0;
    weir_buffer_printf(text, "%" PRIu64, run->increment_rows);
    return (weir__progress_row){.load_id = run->id,
                                .job = run->job,
                                .paths = run->key,
                                .targets = run->tables,
                                .content = run->token,
                                .content_size = run->empty_tables,
                                .records = run->is_once,
                                .part = run->added_rows,
                                .consumed = run->digest,
                                .finished = run->finished,
                                .stamp = run->stamp,
                                .memory = run->memory,
                                .reason = is_counted ? text->data : NULL};
}

static const char *take_line(char **text)
{
    char *line = *text, *end = line + strcspn(line, "\n");

    *text = end + (*end != '\0');
    *end = '\0';
    return line;
}

/* A filter may follow the sample, after a space. */
static void read_hashes(const char *text, weir_position *position)
{
    size_t size = strcspn(text, " ");

    position->filter = text[size] != '\0' ? text + size + 1 : NULL;
    for (size_t at = 0; at + HEX_DIGITS <= size; at += HEX_DIGITS) {
        char digits[HEX_DIGITS + 1] = "";
        memcpy(digits, text + at, HEX_DIGITS);
        weir_sample_add(&position->sample, (uint32_t)strtoul(digits, NULL, 16));
    }
}

weir__input_entry weir__input_entry_of(const weir__progress_row *row)
{
    weir__input_entry input = {.position = {.id = row->entry, .name = row->paths, .identity = ""},
                               .job = row->job,
                               .token = row->content,
                               .order = row->content_size,
                               .stamp = row->stamp};
    weir_position *position = &input.position;
    char *text = (char *)row->memory;

    if (*text == '\0')
        return input;
    position->identity = take_line(&text);
    position->settled = strtoull(take_line(&text), NULL, 10);
    read_hashes(take_line(&text), position);
    position->cursor = *text != '\0' ? text : NULL;
    position->records = row->records;
    position->part = row->part;
    position->hash = row->consumed;
    position->is_complete = row->finished != PARTIAL;
    position->is_settled = row->finished == SETTLED;
    return input;
}

weir__progress_row weir__input_entry_row(const weir__input_entry *input, weir_buffer *text)
{
    const weir_position *position = &input->position;

    text->size = 0;
    weir_buffer_printf(text, "%s\n%" PRIu64 "\n", position->identity, position->settled);
    for (size_t i = 0; i < position->sample.count; i++)
        weir_buffer_printf(text, "%08" PRIx32, position->sample.hashes[i]);
    if (position->filter != NULL)
        weir_buffer_printf(text, " %s", position->filter);
    weir_buffer_printf(text, "\n%s", position->cursor != NULL ? position->cursor : "");
    return (weir__progress_row){.entry = position->id,
                                .job = input->job,
                                .paths = position->name,
                                .content = input->token,
                                .content_size = input->order,
                                .records = position->records,
                                .part = position->part,
                                .consumed = position->hash,
                                .finished = position->is_settled    ? SETTLED
                                            : position->is_complete ? COMPLETE
                                                                    : PARTIAL,
                                .stamp = input->stamp,
                                .memory = text->data};
}
