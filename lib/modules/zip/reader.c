/* The reader of zip archives. libzip compares a member's checksum when it comes to its end. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <weir/reader.h>
#include <zip.h>

typedef struct zip_reader {
    const weir_seekable *bytes;
    uint64_t offset;
    zip_error_t cause;  /* as libzip is told it */
    weir_error failure; /* of reading the archive's own bytes */
    zip_t *zip;
} zip_reader;

typedef struct zip_stream {
    zip_reader *reader;
    zip_file_t *file;
} zip_stream;

static zip_int64_t read_bytes(zip_reader *reader, void *into, uint64_t room)
{
    uint64_t left = reader->bytes->size - reader->offset, size = room < left ? room : left;

    if (weir_seekable_read(reader->bytes, reader->offset, into, size, &reader->failure)) {
        zip_error_set(&reader->cause, ZIP_ER_READ, 0);
        return -1;
    }
    reader->offset += size;
    return (zip_int64_t)size;
}

static zip_int64_t serve(void *self, void *data, zip_uint64_t size, zip_source_cmd_t command)
{
    zip_reader *reader = self;
    zip_int64_t offset;

    switch (command) {
    case ZIP_SOURCE_READ:
        return read_bytes(reader, data, size);
    case ZIP_SOURCE_SEEK:
        offset = zip_source_seek_compute_offset(reader->offset, reader->bytes->size, data, size,
                                                &reader->cause);
        if (offset < 0)
            return -1;
        reader->offset = (uint64_t)offset;
        return 0;
    case ZIP_SOURCE_TELL:
        return (zip_int64_t)reader->offset;
    case ZIP_SOURCE_STAT:
        zip_stat_init(data);
        ((zip_stat_t *)data)->size = reader->bytes->size;
        ((zip_stat_t *)data)->valid |= ZIP_STAT_SIZE;
        return sizeof(zip_stat_t);
    case ZIP_SOURCE_ERROR:
        return zip_error_to_data(&reader->cause, data, size);
    case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_SEEKABLE;
    default:
        return 0;
    }
}

static weir_status explain(const zip_reader *reader, zip_error_t *cause, weir_error *error)
{
    if (reader->failure.status != WEIR_OK)
        return weir_error_set(error, WEIR_FAILED, "%s", reader->failure.message);
    switch (zip_error_code_zip(cause)) {
    case ZIP_ER_MEMORY:
        return WEIR_NO_MEMORY;
#ifdef ZIP_ER_TRUNCATED_ZIP
    case ZIP_ER_TRUNCATED_ZIP:
#endif
    case ZIP_ER_NOZIP:
        return weir_error_set(error, WEIR_FAILED, "is not a zip archive, or is cut off");
    case ZIP_ER_CRC:
        return weir_error_set(error, WEIR_FAILED, "is corrupt: its checksum is wrong");
    case ZIP_ER_NOPASSWD:
    case ZIP_ER_ENCRNOTSUPP:
        return weir_error_set(error, WEIR_FAILED, "has a password; unpack it first");
    case ZIP_ER_COMPNOTSUPP:
        return weir_error_set(error, WEIR_FAILED,
                              "is packed in a rare way, such as Deflate64; unpack it first");
    default:
        return weir_error_set(error, WEIR_FAILED, "is corrupt: %s", zip_error_strerror(cause));
    }
}

static weir_status open_archive(const weir_location *location, void **self, weir_error *error)
{
    if (location->archive == NULL)
        return weir_error_set(error, WEIR_FAILED, "a member is named as in a.zip/orders.csv");

    zip_reader *reader = *self = calloc(1, sizeof *reader);
    zip_error_t cause;
    if (reader == NULL)
        return WEIR_NO_MEMORY;
    reader->bytes = location->archive;
    zip_error_init(&reader->cause);
    zip_error_init(&cause);

    zip_source_t *source = zip_source_function_create(serve, reader, &cause);
    if (source != NULL && (reader->zip = zip_open_from_source(source, ZIP_RDONLY, &cause)) == NULL)
        zip_source_free(source);
    weir_status status = reader->zip != NULL ? WEIR_OK : explain(reader, &cause, error);
    zip_error_fini(&cause);
    return status;
}

static void close_archive(void *self)
{
    zip_reader *reader = self;

    if (reader->zip != NULL)
        zip_discard(reader->zip);
    zip_error_fini(&reader->cause);
    free(reader);
}

static size_t count_members(void *self)
{
    return (size_t)zip_get_num_entries(((zip_reader *)self)->zip, 0);
}

static weir_status describe(void *self, size_t index, weir_member *member, weir_error *error)
{
    zip_reader *reader = self;
    zip_stat_t found;
    zip_uint8_t system;
    zip_uint32_t attributes;

    if (zip_stat_index(reader->zip, index, 0, &found) != 0 ||
        zip_file_get_external_attributes(reader->zip, index, 0, &system, &attributes) != 0)
        return explain(reader, zip_get_error(reader->zip), error);

    size_t size = strlen(found.name);
    bool is_folder = size == 0 || strchr("/\\", found.name[size - 1]) != NULL;
    bool is_link = system == ZIP_OPSYS_UNIX && S_ISLNK(attributes >> 16);
    *member = (weir_member){is_folder || is_link ? NULL : found.name, found.size};
    return WEIR_OK;
}

static weir_status start(weir_context *context, void *self, size_t index, void **made,
                         uint64_t *size, weir_error *error)
{
    zip_reader *reader = self;
    zip_stream *stream = malloc(sizeof *stream);

    (void)context, (void)size;
    if (stream == NULL)
        return WEIR_NO_MEMORY;
    *stream = (zip_stream){reader, zip_fopen_index(reader->zip, index, 0)};
    if (stream->file == NULL) {
        free(stream);
        return explain(reader, zip_get_error(reader->zip), error);
    }
    *made = stream;
    return WEIR_OK;
}

static weir_status read_member(weir_context *context, void *self, char *into, size_t room,
                               size_t *size, weir_error *error)
{
    zip_stream *stream = self;
    zip_int64_t got = zip_fread(stream->file, into, room);

    (void)context;
    *size = got > 0 ? (size_t)got : 0;
    return got >= 0 ? WEIR_OK : explain(stream->reader, zip_file_get_error(stream->file), error);
}

static void stop(void *stream)
{
    zip_fclose(((zip_stream *)stream)->file);
    free(stream);
}

WEIR_READER(open_archive, close_archive, count_members, describe, start, read_member, stop);
WEIR_MODULE(.sources = NULL);
