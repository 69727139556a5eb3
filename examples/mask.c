/* A module with one step, which hides all but the end of a column's text.
 *
 *     cc -shared -fPIC mask.c -o mask.so $(pkg-config --cflags --libs weir-job)
 *     WEIR_MODULE_PATH=$PWD weir help mask
 */
#include <string.h>
#include <weir/job.h>

typedef struct mask {
    weir_column column;
    uint64_t keep;
} mask;

static const weir_option options[] = {
    {"column", WEIR_OPTION_TEXT, offsetof(mask, column.name), "the column to hide",
     .flags = WEIR_OPTION_REQUIRED | WEIR_OPTION_MAIN},
    {"keep", WEIR_OPTION_COUNT, offsetof(mask, keep), "characters to leave at the end",
     .initial = "4"},
    {0},
};

/* A misspelt column is then found before any output is touched. */
static weir_status bind_column(weir_context *context, void *self, weir_schema *schema)
{
    const char *name = ((mask *)self)->column.name;
    weir_status status =
        weir_schema_require(context, schema, weir_context_node(context), name, NULL);

    return status == WEIR_OK ? weir_schema_set(context, schema, name, WEIR_TEXT) : status;
}

static size_t start_of_last(const char *text, size_t size, uint64_t characters)
{
    while (size > 0 && characters > 0)
        characters -= (text[--size] & 0xc0) != 0x80;
    return size;
}

/* It keeps no state, so it runs on every core. */
static weir_status process(weir_context *context, void *self, weir_record **records, size_t count)
{
    mask *step = self;

    (void)context;
    for (size_t i = 0; i < count; i++) {
        weir_value *value = weir_record_get(records[i], &step->column);
        if (value == NULL || value->type == WEIR_NULL)
            continue;

        char room[WEIR_VALUE_ROOM];
        size_t size;
        const char *text = weir_value_print(value, room, &size);
        size_t hidden = start_of_last(text, size, step->keep);
        char *masked = weir_record_alloc(records[i], size);
        if (masked == NULL)
            return WEIR_NO_MEMORY;
        memset(masked, '*', hidden);
        memcpy(masked + hidden, text + hidden, size - hidden);
        *value = weir_value_text(masked, size);
    }
    return WEIR_OK;
}

static const weir_step_type mask_step = {
    .about = {"mask", "hides all but the end of a column's text", options, .size = sizeof(mask),
              .ranks = WEIR_RANKS_SHARED},
    .bind = bind_column,
    .process = process,
};

static const weir_step_type *const steps[] = {&mask_step, NULL};

WEIR_MODULE(.steps = steps);
