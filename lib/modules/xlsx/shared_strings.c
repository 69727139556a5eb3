#include "shared_strings.h"

#include "cell.h"

#include <string.h>

void xlsx_runs_start(xlsx_runs *runs, xlsx_part *part, const char *element, weir_buffer *text)
{
    runs->in_guide |= strcmp(element, "rPh") == 0;
    runs->start = text->size;
    if (!runs->in_guide && strcmp(element, "t") == 0)
        part->text = text;
}

void xlsx_runs_end(xlsx_runs *runs, const char *element, weir_buffer *text)
{
    runs->in_guide &= strcmp(element, "rPh") != 0;
    if (text->size > runs->start)
        text->size =
            runs->start + xlsx_unescape(text->data + runs->start, text->size - runs->start);
    runs->start = text->size;
}

static void on_start(void *arg, const char *element, const char **attributes)
{
    xlsx_strings *strings = arg;

    (void)attributes;
    xlsx_runs_start(&strings->runs, &strings->part, element, &strings->next);
}

static weir_status keep_next(weir_context *context, xlsx_strings *strings)
{
    xlsx_store *bytes = &strings->bytes;
    weir_status status = strings->next.failed ? WEIR_NO_MEMORY
                                              : xlsx_store_add(context, bytes, strings->next.data,
                                                               strings->next.size);

    strings->next.size = 0;
    strings->count++;
    return status == WEIR_OK
               ? xlsx_store_add(context, &strings->ends, &bytes->size, sizeof bytes->size)
               : status;
}

static void on_end(void *arg, const char *element)
{
    xlsx_strings *strings = arg;

    xlsx_runs_end(&strings->runs, element, &strings->next);
    if (strcmp(element, "si") != 0 || strings->status != WEIR_OK)
        return;
    strings->status = keep_next(strings->part.context, strings);
    if (strings->status != WEIR_OK || strings->count > strings->wanted)
        xlsx_part_pause(&strings->part);
}

weir_status xlsx_strings_open(weir_context *context, xlsx_strings *strings,
                              const xlsx_archive *archive, const char *path)
{
    weir_status status = xlsx_part_open(context, &strings->part, archive, path,
                                        (xlsx_handler){on_start, on_end, strings});

    strings->part.is_held = true;
    return status;
}

void xlsx_strings_close(xlsx_strings *strings)
{
    xlsx_part_close(&strings->part);
    weir_buffer_free(&strings->next);
    weir_buffer_free(&strings->found);
    xlsx_store_free(&strings->bytes);
    xlsx_store_free(&strings->ends);
    *strings = (xlsx_strings){0};
}

static weir_status read_up_to(weir_context *context, xlsx_strings *strings, size_t index)
{
    weir_status status = WEIR_OK;

    strings->wanted = index;
    if (index >= strings->count && strings->part.archive != NULL)
        status = xlsx_part_read(context, &strings->part);
    return status == WEIR_OK ? strings->status : status;
}

weir_status xlsx_strings_find(weir_context *context, xlsx_strings *strings, size_t index,
                              weir_name *string)
{
    weir_status status = read_up_to(context, strings, index);
    size_t start = 0, end = 0;

    *string = (weir_name){0};
    if (status != WEIR_OK || index >= strings->count)
        return status;
    if (index > 0)
        status = xlsx_store_read(context, &strings->ends, (index - 1) * sizeof end, &start,
                                 sizeof start);
    if (status == WEIR_OK)
        status = xlsx_store_read(context, &strings->ends, index * sizeof end, &end, sizeof end);
    if (status != WEIR_OK)
        return status;

    char *room = weir_buffer_reserve(&strings->found, end - start + 1);
    if (room == NULL)
        return WEIR_NO_MEMORY;
    *string = (weir_name){room, end - start};
    return xlsx_store_read(context, &strings->bytes, start, room, end - start);
}

weir_status xlsx_strings_finish(weir_context *context, xlsx_strings *strings)
{
    return read_up_to(context, strings, SIZE_MAX);
}
