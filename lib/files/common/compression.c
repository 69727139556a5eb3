/* Tells the kinds of compression by a file's name or its first bytes. */
#include "compression.h"

#include <string.h>
#include <strings.h>
#include <weir/output.h>
#include <weir/reader.h>

static const struct {
    const char *name, *extension;
} kinds[] = {
    [WEIR__PLAIN] = {"plain", ""},   [WEIR__GZIP] = {"gzip", ".gz"},
    [WEIR__ZSTD] = {"zstd", ".zst"}, [WEIR__BZIP2] = {"bzip2", ".bz2"},
    [WEIR__XZ] = {"xz", ".xz"},
};

/* Of the byte at `loose`, only the upper four bits count. */
static const struct {
    weir__compression kind;
    const char *bytes;
    size_t loose;
} signatures[] = {
    {WEIR__GZIP, "\x1f\x8b", SIZE_MAX},
    {WEIR__ZSTD, "\x28\xb5\x2f\xfd", SIZE_MAX},
    {WEIR__ZSTD, "\x50\x2a\x4d\x18", 0}, /* a frame to skip, as pzstd starts with */
    {WEIR__BZIP2, "BZh01AY&SY", 3},
    {WEIR__BZIP2, "BZh0\x17\x72\x45\x38\x50\x90", 3}, /* a stream of no blocks */
    {WEIR__XZ, "\3757zXZ", SIZE_MAX},
};

static size_t size_before_query(const char *path)
{
    return weir_path_is_url(path) ? strcspn(path, "?") : strlen(path);
}

static bool ends_with(const char *text, size_t size, const char *end)
{
    size_t length = strlen(end);

    return size >= length && strncasecmp(text + size - length, end, length) == 0;
}

weir__compression weir__compression_of_path(const char *path)
{
    weir__compression kind = WEIR__XZ;

    while (!ends_with(path, size_before_query(path), kinds[kind].extension))
        kind--;
    return kind;
}

size_t weir_path_size_unpacked(const char *path)
{
    return size_before_query(path) - strlen(kinds[weir__compression_of_path(path)].extension);
}

bool weir_path_has_extension(const char *path, const char *extension)
{
    return ends_with(path, weir_path_size_unpacked(path), extension);
}

bool weir__compression_of_bytes(const char *bytes, size_t size, weir__compression *compression)
{
    *compression = WEIR__PLAIN;
    for (size_t i = 0; i < sizeof signatures / sizeof *signatures; i++) {
        const char *wanted = signatures[i].bytes;
        size_t at = 0;
        while (at < size && wanted[at] != '\0' &&
               ((bytes[at] ^ wanted[at]) & (at == signatures[i].loose ? 0xF0 : 0xFF)) == 0)
            at++;
        if (wanted[at] == '\0')
            *compression = signatures[i].kind;
        else if (at == size)
            return false;
    }
    return true;
}

const char *weir__compression_name(weir__compression compression)
{
    return kinds[compression].name;
}
