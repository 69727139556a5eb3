/* The parquet source. A record's line is its row in the file, counted from 1.
 *
 * Tasks undo each column's compression and encoding (scan.h), `read` gives a block some rows of
 * each, and `decode` copies them and makes records of them (records.h). */
#include "records.h"
#include "scan.h"
#include "table.h"

#include <weir/ranks.h>

typedef struct parquet_source {
    weir_input input;
    bool folder_columns;

    const weir_columns *all; /* of the files seen so far */
    weir_tasks *tasks;
    pq_vector_pool vectors;
    /* Blocks point into their file's schema, so each is kept until the source is closed. A file
     * with the same schema as the one before it uses that one. */
    weir_buffer schemas;
    weir_name last_schema;

    pq_table table;
    pq_file file;
    pq_scan *scan;
    pq_note note; /* what each block's is a copy of */
    uint64_t next_row, reported;
} parquet_source;

static bool is_same(weir_name a, weir_name b)
{
    return a.size == b.size && b.text != NULL && memcmp(a.text, b.text, a.size) == 0;
}

static weir_status describe(weir_context *context, void *self, weir_schema *schema)
{
    parquet_source *source = self;
    weir_status status = weir_input_describe(context, self, schema);
    bool all_seen = true;
    pq_table last = {0};

    source->all = NULL;
    for (size_t i = 0; status == WEIR_OK && all_seen && i < weir_input_count(self); i++) {
        pq_table opened = {0};
        status = weir_seekable_peek(context, self, i, &opened.bytes);
        all_seen = opened.bytes != NULL;
        if (all_seen &&
            (status = pq_table_open(context, source->folder_columns, &source->all, &opened)) ==
                WEIR_OK &&
            (opened.columns != last.columns ||
             !is_same(opened.footer.schema_bytes, last.footer.schema_bytes)))
            status = pq_table_describe(context, &opened, i == 0, schema);
        pq_table_close(&last);
        last = opened;
    }
    pq_table_close(&last);
    for (size_t i = 0; !all_seen && i < schema->count; i++)
        weir_schema_forget(&schema->columns[i]);
    schema->closed = schema->settled = status == WEIR_OK && all_seen && schema->count > 0;
    return status;
}

static pq_schema **kept_schemas(const parquet_source *source, size_t *count)
{
    *count = source->schemas.size / sizeof(pq_schema *);
    return (pq_schema **)source->schemas.data;
}

/* Returns the schema that blocks may point into, or NULL if memory ran out. */
static const pq_schema *keep_schema(parquet_source *source, pq_footer *footer)
{
    size_t count;

    if (source->schemas.size == 0 || !is_same(source->last_schema, footer->schema_bytes)) {
        weir_buffer_append(&source->schemas, &footer->schema, sizeof(pq_schema *));
        if (source->schemas.failed)
            return NULL;
        source->last_schema = footer->schema_bytes;
        footer->schema = NULL;
    }
    pq_schema **kept = kept_schemas(source, &count);
    return kept[count - 1];
}

/* Fills the note with the columns that the job uses. */
static weir_status choose_columns(weir_context *context, parquet_source *source,
                                  const pq_schema *schema)
{
    pq_table *opened = &source->table;
    const pq_node *root = &schema->root;
    size_t count = 0;
    weir_name *names = weir_pool_alloc(&opened->pool, opened->columns->count, sizeof *names);
    pq_note note = {.stored = weir_pool_alloc(&opened->pool, root->child_count, sizeof(pq_node *)),
                    .leaves = schema->leaves,
                    .constants = opened->constants};

    if (names == NULL || note.stored == NULL)
        return WEIR_NO_MEMORY;
    for (size_t i = 0; i < opened->columns->count; i++) {
        bool is_stored = i < root->child_count;
        /* One column is read in any case, so that the footer's counts of rows are checked. */
        bool is_last_chance = i + 1 == root->child_count && count == 0;
        if (is_stored && !is_last_chance &&
            !weir_context_uses_column(context, opened->columns->names[i].text))
            continue;
        names[count++] = opened->columns->names[i];
        if (is_stored)
            note.stored[note.stored_count++] = &root->children[i];
    }
    note.columns = weir_context_columns(context, names, count);
    source->note = note;
    return note.columns != NULL ? WEIR_OK : WEIR_NO_MEMORY;
}

/* Rows stand for equal parts of the file's bytes, both in progress and in the ranks' shares. */
static uint64_t place_of_row(const pq_table *opened, uint64_t row)
{
    return row >= opened->footer.rows ? opened->bytes->stored_size
                                      : (uint64_t)((unsigned __int128)opened->bytes->stored_size *
                                                   row / opened->footer.rows);
}

/* A row group belongs to the rank whose share has its first row. */
static size_t first_group_from(const pq_table *opened, uint64_t place)
{
    size_t group = 0;

    while (group < opened->footer.group_count &&
           place_of_row(opened, opened->footer.groups[group].rows_before) < place)
        group++;
    return group;
}

static weir_status start_file(weir_context *context, parquet_source *source)
{
    pq_table *opened = &source->table;
    uint64_t from = 0, to = UINT64_MAX;
    weir_status status = weir_seekable_open(context, &source->input, &opened->bytes);

    if (status != WEIR_OK || (weir_rank_count(context) > 1 &&
                              !weir_ranks_share(context, opened->bytes->index, &from, &to)))
        return status;
    if ((status = pq_table_open(context, source->folder_columns, &source->all, opened)) != WEIR_OK)
        return status;

    const pq_schema *schema = keep_schema(source, &opened->footer);
    if ((status = schema ? choose_columns(context, source, schema) : WEIR_NO_MEMORY) != WEIR_OK)
        return status;
    source->file = (pq_file){.bytes = opened->bytes,
                             .footer = &opened->footer,
                             .first_group = first_group_from(opened, from),
                             .end_group = first_group_from(opened, to),
                             .limits = weir_context_settings(context)};
    if (source->file.first_group == source->file.end_group)
        return WEIR_OK;
    source->next_row = opened->footer.groups[source->file.first_group].rows_before;
    source->reported = place_of_row(opened, source->next_row);
    source->scan = pq_scan_open(&source->file, source->tasks, &source->vectors, schema,
                                source->note.stored, source->note.stored_count);
    return source->scan != NULL ? WEIR_OK : WEIR_NO_MEMORY;
}

static void end_file(parquet_source *source)
{
    pq_scan_close(source->scan);
    source->scan = NULL;
    pq_table_close(&source->table);
}

static void *copy_into(weir_block *block, const void *bytes, size_t size)
{
    void *copy = weir_block_alloc(block, size + 1);

    return copy != NULL && size > 0 ? memcpy(copy, bytes, size) : copy;
}

/* The block is decoded later, perhaps when its file has been closed. */
static weir_status attach_note(const pq_note *own, size_t rows, weir_block *block)
{
    size_t constant_count = own->columns->count - own->stored_count;
    pq_note note = *own;

    note.rows = rows;
    note.stored = copy_into(block, own->stored, own->stored_count * sizeof(pq_node *));
    note.constants = copy_into(block, own->constants, constant_count * sizeof(weir_value));
    if (note.stored == NULL || note.constants == NULL)
        return WEIR_NO_MEMORY;
    for (weir_value *value = note.constants; value < note.constants + constant_count; value++)
        if (value->type == WEIR_TEXT && !(value->text = copy_into(block, value->text, value->size)))
            return WEIR_NO_MEMORY;
    block->note = copy_into(block, &note, sizeof note);
    return block->note != NULL ? WEIR_OK : WEIR_NO_MEMORY;
}

static weir_status read_block(weir_context *context, void *self, weir_block *block, bool *end)
{
    parquet_source *source = self;
    weir_status status = WEIR_OK;
    bool found = true;
    size_t rows = 0;

    if (source->scan == NULL &&
        (status = weir_input_next(context, &source->input, &found)) == WEIR_OK && found)
        status = start_file(context, source);
    *end = !found;
    if (status == WEIR_OK && source->scan != NULL) {
        block->file = source->input.name;
        block->line = source->next_row + 1;
        status = pq_scan_next(context, source->scan, block, &rows, &source->note.cut);
    }
    if (rows == 0) {
        end_file(source);
        return status;
    }
    source->next_row += rows;
    block->consumed = place_of_row(&source->table, source->next_row) - source->reported;
    source->reported += block->consumed;
    return attach_note(&source->note, rows, block);
}

static weir_status open_source(weir_context *context, void *self)
{
    parquet_source *source = self;
    weir_status status = weir_input_open(context, self);

    if (status == WEIR_OK)
        status = weir_tasks_create(context, &source->tasks);
    if (status == WEIR_OK)
        pq_vector_pool_init(&source->vectors);
    return status;
}

static void close_source(weir_context *context, void *self)
{
    parquet_source *source = self;
    size_t count;
    pq_schema **kept = kept_schemas(source, &count);

    end_file(source);
    weir_tasks_destroy(source->tasks);
    pq_vector_pool_free(&source->vectors);
    for (size_t i = 0; i < count; i++)
        pq_schema_destroy(kept[i]);
    weir_buffer_free(&source->schemas);
    weir_input_close(context, self);
}

/* Each file's share is worked out when its footer has been read. */
static weir_status divide(weir_context *context, void *self)
{
    (void)context, (void)self;
    return WEIR_OK;
}

static weir_status configure(weir_context *context, void *self)
{
    ((weir_input *)self)->binary = true;
    return weir_input_configure(context, self);
}

static const weir_option options[] = {
    WEIR_INPUT_PATH_OPTION,
    {"folder_columns", WEIR_OPTION_FLAG, offsetof(parquet_source, folder_columns),
     "take each folder named key=value in a file's path as a column", "true", 0, NULL},
    {0},
};

const weir_source_type pq_source_type = {
    .about = {.name = "parquet",
              .help = "reads Parquet files, with their types",
              .options = options,
              .size = sizeof(parquet_source),
              .ranks = WEIR_RANKS_SHARED,
              .configure = configure,
              .destroy = weir_input_destroy},
    .describe = describe,
    .open = open_source,
    .read = read_block,
    .decode = pq_decode,
    .close = close_source,
    .divide = divide,
};
