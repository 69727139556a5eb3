#include "part.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <weir/input.h>

enum { PORTION = 64 << 10, LARGEST_PORTION = 256 << 20, SMALL_PART = 8 << 20 };

/* Each value allows this many bytes of tags, which do not count against max_expansion. */
enum { MARKUP_PER_VALUE = 256 };

weir_status xlsx_archive_open(weir_context *context, xlsx_archive *archive, int descriptor)
{
    struct stat found;
    int cause = 0;
    int copy = fstat(descriptor, &found) == 0 ? fcntl(descriptor, F_DUPFD_CLOEXEC, 0) : -1;

    if (copy < 0)
        return weir_context_fail(context, "%s: cannot read: %s", archive->name, strerror(errno));
    archive->size = (uint64_t)found.st_size;
    archive->zip = zip_fdopen(copy, 0, &cause);
    if (archive->zip != NULL)
        return WEIR_OK;
    close(copy);
    if (cause == ZIP_ER_MEMORY)
        return WEIR_NO_MEMORY;
    return weir_context_fail(context,
                             "%s: is not an xlsx workbook, or is cut off; an old .xls file or one "
                             "with a password must be saved again as plain .xlsx",
                             archive->name);
}

void xlsx_archive_close(xlsx_archive *archive)
{
    if (archive->zip != NULL)
        zip_discard(archive->zip);
    archive->zip = NULL;
}

static const char *without_prefix(const char *name)
{
    for (const char *at = name; *at != '\0'; at++)
        if (*at == ':')
            return at + 1;
    return name;
}

const char *xlsx_attribute(const char **attributes, const char *name)
{
    for (; *attributes != NULL; attributes += 2)
        if (strcmp(without_prefix(attributes[0]), name) == 0)
            return attributes[1];
    return "";
}

static void stop(xlsx_part *part, weir_status status)
{
    part->status = status;
    if (part->parser != NULL)
        XML_StopParser(part->parser, XML_FALSE);
}

void xlsx_part_refuse(xlsx_part *part, const char *cause)
{
    if (part->status == WEIR_OK)
        stop(part, weir_context_fail(part->context, "%s: %s: %s", part->archive->name, part->path,
                                     cause));
}

void xlsx_part_pause(xlsx_part *part)
{
    XML_StopParser(part->parser, XML_TRUE);
}

static void on_start(void *arg, const char *element, const char **attributes)
{
    xlsx_part *part = arg;

    if (++part->depth > weir_context_settings(part->context)->max_depth)
        xlsx_part_refuse(part, "is nested too deeply; `max_depth` raises the limit");
    else if (part->handler.start != NULL)
        part->handler.start(part->handler.arg, without_prefix(element), attributes);
}

static void on_end(void *arg, const char *element)
{
    xlsx_part *part = arg;

    part->depth--;
    part->text = NULL;
    if (part->status == WEIR_OK && part->handler.end != NULL)
        part->handler.end(part->handler.arg, without_prefix(element));
}

static void on_text(void *arg, const char *text, int size)
{
    xlsx_part *part = arg;

    if (part->text == NULL)
        return;
    weir_buffer_append(part->text, text, (size_t)size);
    part->worth += (uint64_t)size + MARKUP_PER_VALUE;
    if (part->text->size > weir_context_settings(part->context)->max_record)
        xlsx_part_refuse(part, "holds a cell longer than the limit that `max_record` raises");
}

static void on_doctype(void *part, const char *name, const char *system, const char *public,
                       int has_subset)
{
    (void)name, (void)system, (void)public, (void)has_subset;
    xlsx_part_refuse(part, "has a DOCTYPE, which no workbook may");
}

/* The guard against zip bombs. A part is streamed, so its values cost no more than the records that
 * they make, however well they were packed. Only two things count against the limit: unpacked bytes
 * that give no value, and values beyond what may be held in memory. */
static bool is_worth_its_cost(const xlsx_part *part, uint64_t parsed)
{
    uint64_t most = part->is_held ? weir_context_settings(part->context)->max_memory : UINT64_MAX;
    uint64_t worth = part->worth < most ? part->worth : most;
    uint64_t excess = parsed > worth ? parsed - worth : 0;

    return excess <= SMALL_PART || excess / (part->stored + 1) < part->archive->max_expansion;
}

static void refuse_expansion(xlsx_part *part)
{
    stop(part, weir_context_fail(part->context,
                                 "%s: %s unpacks to more than %" PRIu64 " times its size, %s, as a "
                                 "zip bomb does; `max_expansion` raises the limit",
                                 part->archive->name, part->path, part->archive->max_expansion,
                                 part->is_held ? "and to more than can be held or used"
                                               : "not counting its values"));
}

/* Some Windows programs name the parts with backslashes. */
zip_int64_t xlsx_archive_find(const xlsx_archive *archive, const char *path)
{
    zip_int64_t index = zip_name_locate(archive->zip, path, ZIP_FL_NOCASE);
    char other[PATH_MAX];

    if (index >= 0)
        return index;
    snprintf(other, sizeof other, "%s", path);
    for (char *slash = other; (slash = strchr(slash, '/')) != NULL;)
        *slash = '\\';
    return zip_name_locate(archive->zip, other, ZIP_FL_NOCASE);
}

weir_status xlsx_part_open(weir_context *context, xlsx_part *part, const xlsx_archive *archive,
                           const char *path, xlsx_handler handler)
{
    zip_int64_t index = xlsx_archive_find(archive, path);
    zip_stat_t found;

    *part = (xlsx_part){
        .archive = archive, .path = strdup(path), .handler = handler, .context = context};
    if (part->path == NULL)
        return WEIR_NO_MEMORY;
    if (index < 0 || zip_stat_index(archive->zip, (zip_uint64_t)index, 0, &found) != 0)
        return weir_context_fail(context, "%s: is not an xlsx workbook: it has no part %s",
                                 archive->name, path);
    part->stored = found.comp_size < archive->size ? found.comp_size : archive->size;
    part->size = found.size;

    if ((part->file = zip_fopen_index(archive->zip, found.index, 0)) == NULL) {
        xlsx_part_refuse(part, zip_strerror(archive->zip));
        return part->status;
    }
    if ((part->parser = XML_ParserCreate(NULL)) == NULL)
        return WEIR_NO_MEMORY;
    XML_SetUserData(part->parser, part);
    XML_SetElementHandler(part->parser, on_start, on_end);
    XML_SetCharacterDataHandler(part->parser, on_text);
    XML_SetStartDoctypeDeclHandler(part->parser, on_doctype);
    return WEIR_OK;
}

static uint64_t parsed_size(const xlsx_part *part)
{
#if XML_MAJOR_VERSION * 100 + XML_MINOR_VERSION >= 209
    return (uint64_t)XML_GetCurrentByteIndex64(part->parser);
#else
    return (uint64_t)XML_GetCurrentByteIndex(part->parser);
#endif
}

static enum XML_Status parse_more(xlsx_part *part)
{
    /* An unfinished tag is searched anew for each portion, so portions must grow with it. */
    uint64_t held = part->fed > 0 ? part->fed - parsed_size(part) : 0;
    size_t wanted = PORTION + (held < LARGEST_PORTION ? (size_t)held : LARGEST_PORTION);

    if (held > weir_context_settings(part->context)->max_record) {
        xlsx_part_refuse(part, "holds a tag longer than the limit that `max_record` raises");
        return XML_STATUS_ERROR;
    }
    if (!is_worth_its_cost(part, part->fed - held)) {
        refuse_expansion(part);
        return XML_STATUS_ERROR;
    }
    void *into = XML_GetBuffer(part->parser, (int)wanted);
    if (into == NULL)
        return XML_STATUS_ERROR;

    zip_int64_t size = zip_fread(part->file, into, wanted);
    if (size < 0)
        xlsx_part_refuse(part, zip_file_strerror(part->file));
    else if ((part->fed += (uint64_t)size) > part->size)
        xlsx_part_refuse(part, "unpacks to more than the archive says, as a zip bomb does");
    part->all_fed = size == 0;
    return part->status == WEIR_OK ? XML_ParseBuffer(part->parser, (int)size, part->all_fed)
                                   : XML_STATUS_ERROR;
}

weir_status xlsx_part_read(weir_context *context, xlsx_part *part)
{
    part->context = context;
    while (!part->ended && part->status == WEIR_OK) {
        if (!part->paused && weir_context_stopped(context))
            return WEIR_CANCELLED;
        enum XML_Status result = part->paused ? XML_ResumeParser(part->parser) : parse_more(part);
        enum XML_Error error = XML_GetErrorCode(part->parser);
        if (result == XML_STATUS_ERROR && error == XML_ERROR_NO_MEMORY)
            return WEIR_NO_MEMORY;
        if (result == XML_STATUS_ERROR && part->status == WEIR_OK)
            return weir_context_fail(context, "%s: %s is damaged: %s", part->archive->name,
                                     part->path, XML_ErrorString(error));
        part->paused = result == XML_STATUS_SUSPENDED;
        if (part->paused)
            break;
        part->ended = part->all_fed;
    }
    return part->status;
}

void xlsx_part_close(xlsx_part *part)
{
    if (part->file != NULL)
        zip_fclose(part->file);
    XML_ParserFree(part->parser);
    free(part->path);
    *part = (xlsx_part){0};
}

weir_status xlsx_part_read_whole(weir_context *context, const xlsx_archive *archive,
                                 const char *path, xlsx_handler handler)
{
    xlsx_part part;
    weir_status status = xlsx_part_open(context, &part, archive, path, handler);

    if (status == WEIR_OK)
        status = xlsx_part_read(context, &part);
    xlsx_part_close(&part);
    return status;
}
