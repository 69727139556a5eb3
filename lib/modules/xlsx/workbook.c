#include "workbook.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_SHEETS = 10000, MOST_CUSTOM_FORMATS = 10000 };

typedef struct custom_format {
    unsigned long id;
    xlsx_format format;
} custom_format;

/* The state of reading the small parts. */
typedef struct reading {
    xlsx_workbook *workbook;
    char *main_path, *strings_path, *styles_path;
    size_t folder_size; /* of the main part's path */
    weir_buffer custom_formats;
    bool in_formats, in_cell_styles, failed;
} reading;

static void keep(reading *state, char **field, const char *text)
{
    free(*field);
    *field = strdup(text);
    state->failed |= *field == NULL;
}

static bool has_type(const char **attributes, const char *type)
{
    const char *last = strrchr(xlsx_attribute(attributes, "Type"), '/');

    return last != NULL && strcmp(last + 1, type) == 0;
}

/* A relation's target is a path from the archive's root, or from the main part's folder. */
static void keep_target(reading *state, char **field, const char **attributes)
{
    const char *target = xlsx_attribute(attributes, "Target");
    weir_buffer path = {0};

    if (target[0] != '/')
        weir_buffer_append(&path, state->main_path, state->folder_size);
    weir_buffer_printf(&path, "%s", target + (target[0] == '/'));
    state->failed |= path.failed;
    for (char *at = path.data; !path.failed && (at = strchr(at, '\\')) != NULL;)
        *at = '/';
    if (!path.failed)
        keep(state, field, path.data);
    weir_buffer_free(&path);
}

static void on_package_relation(void *state, const char *element, const char **attributes)
{
    (void)element;
    if (has_type(attributes, "officeDocument"))
        keep_target(state, &((reading *)state)->main_path, attributes);
}

static void on_main_element(void *arg, const char *element, const char **attributes)
{
    reading *state = arg;
    weir_buffer *sheets = &state->workbook->sheets;

    if (strcmp(element, "workbookPr") == 0) {
        const char *flag = xlsx_attribute(attributes, "date1904");
        state->workbook->from_1904 |= flag[0] == '1' || flag[0] == 't';
    } else if (strcmp(element, "sheet") == 0 &&
               sheets->size < MOST_SHEETS * sizeof(xlsx_sheet_entry) &&
               weir_buffer_reserve(sheets, sizeof(xlsx_sheet_entry)) != NULL) {
        xlsx_sheet_entry sheet = {.hidden =
                                      strcasestr(xlsx_attribute(attributes, "state"), "hidden")};
        keep(state, &sheet.name, xlsx_attribute(attributes, "name"));
        keep(state, &sheet.id, xlsx_attribute(attributes, "id"));
        weir_buffer_append(sheets, &sheet, sizeof sheet);
    }
}

static void on_main_relation(void *arg, const char *element, const char **attributes)
{
    reading *state = arg;
    xlsx_sheet_entry *sheets = (xlsx_sheet_entry *)state->workbook->sheets.data;
    size_t count = state->workbook->sheets.size / sizeof *sheets;
    const char *id = xlsx_attribute(attributes, "Id");

    (void)element;
    if (has_type(attributes, "sharedStrings"))
        keep_target(state, &state->strings_path, attributes);
    else if (has_type(attributes, "styles"))
        keep_target(state, &state->styles_path, attributes);
    else if (has_type(attributes, "worksheet"))
        for (size_t i = 0; i < count; i++)
            if (strcmp(sheets[i].id, id) == 0)
                keep_target(state, &sheets[i].path, attributes);
}

static void on_style_element(void *arg, const char *element, const char **attributes)
{
    reading *state = arg;
    const custom_format *customs = (const custom_format *)state->custom_formats.data;
    size_t count = state->custom_formats.size / sizeof *customs;
    unsigned long id = strtoul(xlsx_attribute(attributes, "numFmtId"), NULL, 10);

    state->in_formats |= strcmp(element, "numFmts") == 0;
    state->in_cell_styles |= strcmp(element, "cellXfs") == 0;
    if (state->in_formats && strcmp(element, "numFmt") == 0 && count < MOST_CUSTOM_FORMATS) {
        custom_format custom = {id, xlsx_format_of_code(xlsx_attribute(attributes, "formatCode"))};
        weir_buffer_append(&state->custom_formats, &custom, sizeof custom);
    } else if (state->in_cell_styles && strcmp(element, "xf") == 0) {
        xlsx_format format = xlsx_format_built_in(id);
        for (size_t i = 0; i < count; i++)
            if (customs[i].id == id)
                format = customs[i].format;
        weir_buffer_append(&state->workbook->formats, &format, sizeof format);
    }
}

static void on_style_end(void *arg, const char *element)
{
    reading *state = arg;

    state->in_formats &= strcmp(element, "numFmts") != 0;
    state->in_cell_styles &= strcmp(element, "cellXfs") != 0;
}

static weir_status read_part(weir_context *context, reading *state, const char *path,
                             xlsx_handler handler)
{
    xlsx_workbook *workbook = state->workbook;

    handler.arg = state;
    weir_status status = xlsx_part_read_whole(context, &workbook->archive, path, handler);
    return state->failed || state->custom_formats.failed || workbook->sheets.failed ||
                   workbook->formats.failed
               ? WEIR_NO_MEMORY
               : status;
}

static weir_status read_main_parts(weir_context *context, reading *state)
{
    const char *main = state->main_path, *slash = strrchr(main, '/');
    weir_buffer relations = {0};

    state->folder_size = slash != NULL ? (size_t)(slash + 1 - main) : 0;
    weir_buffer_printf(&relations, "%.*s_rels/%s.rels", (int)state->folder_size, main,
                       main + state->folder_size);
    weir_status status = relations.failed ? WEIR_NO_MEMORY
                                          : read_part(context, state, main,
                                                      (xlsx_handler){.start = on_main_element});
    if (status == WEIR_OK && state->workbook->sheets.size > 0)
        status =
            read_part(context, state, relations.data, (xlsx_handler){.start = on_main_relation});
    if (status == WEIR_OK && state->styles_path != NULL)
        status = read_part(context, state, state->styles_path,
                           (xlsx_handler){.start = on_style_element, .end = on_style_end});
    weir_buffer_free(&relations);
    return status;
}

weir_status xlsx_workbook_open(weir_context *context, xlsx_workbook *workbook)
{
    reading state = {.workbook = workbook};
    weir_status status =
        read_part(context, &state, "_rels/.rels", (xlsx_handler){.start = on_package_relation});

    if (status == WEIR_OK && state.main_path != NULL)
        status = read_main_parts(context, &state);
    if (status == WEIR_OK && workbook->sheets.size == 0)
        status = weir_context_fail(context, "%s: is not an xlsx workbook: it has no sheets",
                                   workbook->archive.name);
    if (status == WEIR_OK && state.strings_path != NULL &&
        xlsx_archive_find(&workbook->archive, state.strings_path) >= 0)
        status =
            xlsx_strings_open(context, &workbook->strings, &workbook->archive, state.strings_path);

    free(state.main_path);
    free(state.strings_path);
    free(state.styles_path);
    weir_buffer_free(&state.custom_formats);
    return status;
}

void xlsx_workbook_close(xlsx_workbook *workbook)
{
    xlsx_sheet_entry *sheets = (xlsx_sheet_entry *)workbook->sheets.data;

    for (size_t i = 0; i < workbook->sheets.size / sizeof *sheets; i++) {
        free(sheets[i].name);
        free(sheets[i].id);
        free(sheets[i].path);
    }
    weir_buffer_free(&workbook->sheets);
    weir_buffer_free(&workbook->formats);
    xlsx_strings_close(&workbook->strings);
    xlsx_archive_close(&workbook->archive);
    *workbook = (xlsx_workbook){0};
}

xlsx_format xlsx_workbook_format(const xlsx_workbook *workbook, size_t style)
{
    const xlsx_format *formats = (const xlsx_format *)workbook->formats.data;

    return style < workbook->formats.size / sizeof *formats ? formats[style] : (xlsx_format){0};
}
