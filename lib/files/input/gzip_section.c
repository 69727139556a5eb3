#include "gzip_section.h"

#include <isa-l/crc.h>
#include <sys/param.h>
#include <unistd.h>

/* The slack after `stored.size` holds the file's next bytes, and zeros after its last. */
static bool read_stored(weir__gzip_section *self)
{
    const weir__gzip_file *file = self->file;
    size_t size = (size_t)(MIN(self->to + file->overlap, file->size) - self->from);
    size_t with_slack = size + WEIR__DEFLATE_SLACK, real = MIN(with_slack, file->size - self->from);
    weir_error unused;

    self->stored.size = 0;
    if (weir_buffer_reserve(&self->stored, with_slack) == NULL ||
        pread(file->raw.descriptor, self->stored.data, real, (off_t)self->from) != (ssize_t)real)
        return false;
    memset(self->stored.data + real, 0, with_slack - real);
    self->stored.size = size;
    return weir__raw_check(&file->raw, &unused) == WEIR_OK;
}

static bool inflate_stored(weir__gzip_section *self, uint64_t stop_bit)
{
    size_t passed = (size_t)(self->start.bit / 8 - self->from);
    weir__inflate_plan plan = {.data = (const uint8_t *)self->stored.data + passed,
                               .size = self->stored.size - passed,
                               .stop_bit = stop_bit,
                               .room = self->file->room};

    self->end = self->start;
    return weir__inflate(&plan, &self->end, &self->inflated) &&
           self->end.bit <= 8 * self->file->size;
}

void weir__gzip_section_guess(weir__gzip_section *section)
{
    section->is_inflated = false;
    if (!read_stored(section))
        return;

    uint64_t found = weir__huffman_find_block((const uint8_t *)section->stored.data,
                                              (size_t)(section->to - section->from));
    section->start =
        (weir__gzip_position){.bit = 8 * section->from + found, .state = WEIR__AT_BLOCK};
    section->is_inflated =
        section->start.bit < 8 * section->to && inflate_stored(section, 8 * section->to);
}

void weir__gzip_section_inflate(weir__gzip_section *section, uint64_t stop_bit)
{
    section->is_inflated = read_stored(section) && inflate_stored(section, stop_bit);
}

static weir__range *add_range(weir__gzip_section *self)
{
    if (self->range_count == self->ranges.size / sizeof(weir__range))
        weir_buffer_append(&self->ranges, &(weir__range){0}, sizeof(weir__range));
    return self->ranges.failed ? NULL : (weir__range *)self->ranges.data + self->range_count++;
}

static bool fill_range(const weir__gzip_section *self, size_t from, weir__range *range)
{
    size_t left = weir__gzip_section_text_size(self) - from;
    size_t size = left / howmany(left, self->wanted);
    weir_buffer *bytes = &range->bytes;

    bytes->size = 0;
    if (weir_buffer_reserve(bytes, size + WEIR_BLOCK_PADDING) == NULL)
        return false;
    weir__resolve(&self->window, self->inflated.symbols - self->held_before + from, size,
                  bytes->data);
    range->wanted = self->wanted;
    bytes->size = size;
    if (self->finder.find != NULL)
        weir__range_find_records(range, &self->finder, size, size == left);
    return true;
}

/* `sum` is that of the text since the last member's end, or since the section's start. */
static void add_to_checksums(weir__gzip_section *self, size_t from, const weir_buffer *text,
                             weir__checksum *sum)
{
    size_t count, done = 0;
    const weir__member_end *ends = weir__gzip_section_ends(self, &count);

    while (!self->checksums.failed) {
        size_t next = self->checksums.size / sizeof *sum;
        size_t end = next < count ? self->held_before + ends[next].symbols - from : SIZE_MAX;
        size_t size = MIN(end, text->size) - done;

        if (size > 0)
            sum->crc = crc32_gzip_refl(sum->crc, (const uint8_t *)text->data + done, size);
        sum->size += size;
        done += size;
        if (done < end)
            return;
        weir_buffer_append(&self->checksums, sum, sizeof *sum);
        *sum = (weir__checksum){0};
    }
}

void weir__gzip_section_resolve(weir__gzip_section *section)
{
    weir__checksum sum = {0};

    section->is_resolved = false;
    section->range_count = section->checksums.size = 0;
    add_to_checksums(section, 0, &(weir_buffer){0}, &sum); /* Members may end before any text. */
    for (size_t from = 0; from < weir__gzip_section_text_size(section);) {
        weir__range *range = add_range(section);

        if (range == NULL || !fill_range(section, from, range))
            return;
        add_to_checksums(section, from, &range->bytes, &sum);
        from += range->bytes.size;
    }
    weir_buffer_append(&section->checksums, &sum, sizeof sum);
    section->is_resolved = !section->checksums.failed;
}

void weir__gzip_section_free(weir__gzip_section *section)
{
    for (size_t i = 0; i < section->ranges.size / sizeof(weir__range); i++)
        weir_buffer_free(&((weir__range *)section->ranges.data)[i].bytes);
    weir_buffer_free(&section->ranges);
    weir_buffer_free(&section->checksums);
    weir_buffer_free(&section->stored);
    weir__inflated_free(&section->inflated);
}
