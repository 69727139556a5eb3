/* Each cut is first moved to the next line's start. There, a reader can only be at a record's start
 * or between quotes. So the file up to its last cut is scanned once, in pieces that follow both
 * cases, and the ranks tell each other how each case ends and how many lines they have seen. The
 * first piece starts at a record, and from that every rank works out which case holds at its cuts,
 * and their lines. A cut between quotes moves on to the end of that record. Nothing is guessed.
 *
 * A rank scans the half share on either side of its first cut, so that the last one has work too.
 */
#include "cut.h"

#include "files/common/line_ends.h"
#include "files/common/system.h"
#include "input.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>
#include <weir/ranks.h>

enum { PORTION = 128 << 10 };

typedef struct piece {
    size_t index; /* of the file */
    uint64_t to, lines;
    bool ends_inside[2]; /* if it starts outside quotes, and if inside */
} piece;

typedef struct cutter {
    weir_context *context;
    const weir__input_file *file;
    weir__cut_rules rules;
    int descriptor;
    uint64_t start, size; /* of the records, and of the file, as stored */
    weir_buffer room;
    size_t index;
    uint64_t from, to; /* this rank's cuts */
} cutter;

static weir_status read_at(cutter *cut, uint64_t offset, char *into, size_t size)
{
    weir_error *error = weir_context_error(cut->context);

    for (size_t done = 0; done < size;) {
        ssize_t got = pread(cut->descriptor, into + done, size - done, (off_t)(offset + done));
        if (got == 0)
            return weir_context_fail(cut->context, "%s: the file shrank while it was being read",
                                     cut->file->name);
        if (got < 0 && errno != EINTR)
            return weir__system_fail(error, cut->file->name, "read");
        done += got > 0 ? (size_t)got : 0;
    }
    return weir_context_stopped(cut->context) ? WEIR_CANCELLED : WEIR_OK;
}

/* Reads at least one line, and puts an LF behind. `to` is a line's start or the file's end. */
static weir_status read_lines(cutter *cut, uint64_t from, uint64_t to, char **text, size_t *size)
{
    uint64_t limit = weir_context_settings(cut->context)->max_record;

    for (size_t wanted = PORTION;; wanted *= 2) {
        size_t got = to - from < wanted ? (size_t)(to - from) : wanted;
        char *room = weir_buffer_reserve(&cut->room, 1 + got + WEIR_BLOCK_PADDING);
        weir_status status = room != NULL ? read_at(cut, from, room + 1, got) : WEIR_NO_MEMORY;

        if (status != WEIR_OK)
            return status;
        *text = room + 1;
        *size = from + got == to ? got : weir__whole_lines(*text, got, cut->rules.cr_ends_line);
        if (*size > 0) {
            (*text)[*size] = '\n';
            return WEIR_OK;
        }
        if (got - 2 > limit)
            return weir_context_fail(cut->context,
                                     "%s: the line at byte %ju is longer than the limit of %ju "
                                     "bytes; `max_record` raises it",
                                     cut->file->name, (uintmax_t)from, (uintmax_t)limit);
    }
}

static weir_status move_to_line(cutter *cut, uint64_t *offset)
{
    char *text = NULL;
    size_t size = 0;

    if (*offset <= cut->start || *offset >= cut->size) {
        *offset = *offset <= cut->start ? cut->start : cut->size;
        return WEIR_OK;
    }

    weir_status status = read_lines(cut, *offset, cut->size, &text, &size);
    weir_lines line = {.next = text, .end = text + size, .cr_ends_line = cut->rules.cr_ends_line};
    if (status == WEIR_OK && weir_lines_next(&line))
        *offset += (uint64_t)(line.next - text);
    return status;
}

static void scan_lines(const weir__cut_rules *rules, char *text, size_t size, piece *so_far)
{
    bool *inside = so_far->ends_inside, alike = inside[0] == inside[1];

    if (rules->follow == NULL) {
        so_far->lines += weir__count_line_ends(text, size, rules->cr_ends_line);
        return;
    }
    so_far->lines += rules->follow(rules->arg, text, size, &inside[0]);
    if (alike)
        inside[1] = inside[0];
    else if (memchr(text, rules->quote, size) != NULL)
        rules->follow(rules->arg, text, size, &inside[1]);
}

static weir_status scan(cutter *cut, uint64_t from, uint64_t to, weir_buffer *pieces)
{
    weir_status status = move_to_line(cut, &from);

    if (status == WEIR_OK)
        status = move_to_line(cut, &to);
    if (status != WEIR_OK || from >= to || to == cut->size)
        return status;

    piece found = {cut->index, to, .ends_inside = {false, from > cut->start}};
    for (size_t size = 0; from < to; from += size) {
        char *text = NULL;
        if ((status = read_lines(cut, from, to, &text, &size)) != WEIR_OK)
            return status;
        scan_lines(&cut->rules, text, size, &found);
    }
    weir_buffer_append(pieces, &found, sizeof found);
    return WEIR_OK;
}

static uint64_t half_a_share(const weir_context *context)
{
    size_t count;
    const weir_input_note *inputs = weir_context_inputs(context, &count);
    uint64_t total = 0;

    for (size_t i = 0; i < count; i++)
        total += inputs[i].size;
    return total / weir_rank_count(context) / 2;
}

static weir_status scan_around(cutter *cut, weir_buffer *pieces)
{
    uint64_t half = half_a_share(cut->context);
    weir_status status = scan(cut, cut->from > half ? cut->from - half : 0, cut->from, pieces);

    if (status == WEIR_OK && cut->to < cut->size && cut->to > half)
        status = scan(cut, cut->from, cut->to - half, pieces);
    if (status == WEIR_OK)
        status = move_to_line(cut, &cut->from);
    return status == WEIR_OK ? move_to_line(cut, &cut->to) : status;
}

static weir_status move_out_of_quotes(cutter *cut, uint64_t *offset, uint64_t *line)
{
    for (size_t rest = 0; rest == 0 && *offset < cut->size;) {
        char *text = NULL;
        size_t size = 0;
        weir_status status = read_lines(cut, *offset, cut->size, &text, &size);

        if (status != WEIR_OK)
            return status;
        rest = cut->rules.rest_of_record(cut->rules.arg, text, size);
        size = rest > 0 ? rest : size;
        *offset += size;
        *line += weir__count_line_ends(text, size, cut->rules.cr_ends_line);
    }
    return WEIR_OK;
}

/* Follows the pieces up to a cut, which gives its line, and moves it to a record's start. */
static weir_status prove(cutter *cut, const weir_buffer *received, uint64_t *offset, uint64_t *line)
{
    bool inside = false;

    *line = cut->rules.data_line;
    for (size_t rank = 0; rank < weir_rank_count(cut->context); rank++) {
        const piece *pieces = (const piece *)received[rank].data;
        for (size_t i = 0; i < received[rank].size / sizeof *pieces; i++) {
            if (pieces[i].index == cut->index && pieces[i].to <= *offset) {
                inside = pieces[i].ends_inside[inside];
                *line += pieces[i].lines;
            }
        }
    }
    return inside ? move_out_of_quotes(cut, offset, line) : WEIR_OK;
}

static weir_status settle(cutter *cut, const weir_buffer *received, weir__input_range *range)
{
    uint64_t line = 0, last_line = 0;
    weir_status status = prove(cut, received, &cut->from, &line);

    if (status == WEIR_OK)
        status = prove(cut, received, &cut->to, &last_line);
    /* The rank that has the first byte reads from the top, as one machine does. */
    if (range->is_elsewhere)
        *range = (weir__input_range){cut->from, .line = line, .is_elsewhere = cut->from >= cut->to};
    range->to = cut->to;
    return status;
}

/* Leaves `descriptor` at -1 if the file cannot be cut. */
static weir_status start_cutting(cutter *cut, weir_input *input, weir__cut_ruler *ruler,
                                 weir_buffer *pieces)
{
    size_t index = cut->index;
    bool is_plain = false;
    weir_status status =
        weir__input_text_offset(cut->context, input, index, &is_plain, &cut->start);

    if (status == WEIR_OK && is_plain && ruler != NULL)
        status = ruler(cut->context, input, index, &cut->rules);
    if (status != WEIR_OK || !cut->rules.possible)
        return status;
    cut->start += cut->rules.data_offset;
    cut->descriptor = open(cut->file->name, O_RDONLY | O_CLOEXEC);
    if (cut->descriptor < 0)
        return weir__system_fail(weir_context_error(cut->context), cut->file->name, "read");
    return scan_around(cut, pieces);
}

/* Only the first and the last file of a share can be shared with other ranks. */
static weir_status take_share(weir_context *context, weir_input *input, weir__cut_ruler *ruler,
                              cutter cuts[2], size_t *cut_count, weir_buffer *pieces)
{
    weir_status status = WEIR_OK;

    for (size_t i = 0; i < input->state->count && status == WEIR_OK; i++) {
        weir__input_file *file = &input->state->files[i];
        uint64_t size = (uint64_t)file->found.st_size, from = 0, to = 0;
        bool touches = weir_ranks_share(context, i, &from, &to);

        file->range = (weir__input_range){.is_elsewhere = !touches || from > 0};
        if (!touches || (from == 0 && to == size))
            continue;

        cutter *cut = &cuts[(*cut_count)++];
        *cut = (cutter){context,    file,         .descriptor = -1, .size = size,
                        .index = i, .from = from, .to = to};
        status = start_cutting(cut, input, ruler, pieces);
    }
    return status;
}

weir_status weir__input_cut(weir_context *context, void *self, weir__cut_ruler *ruler)
{
    weir_input *input = self;
    const weir_buffer *received = NULL;
    weir_buffer pieces = {0};
    cutter cuts[2];
    size_t count = 0;
    weir_status status = take_share(context, input, ruler, cuts, &count, &pieces);

    if (status == WEIR_OK)
        status = weir_ranks_gather(context, &pieces, &received);
    for (cutter *cut = cuts; cut < cuts + count; cut++) {
        if (status == WEIR_OK && cut->descriptor >= 0)
            status = settle(cut, received, &input->state->files[cut->index].range);
        if (cut->descriptor >= 0)
            close(cut->descriptor);
        weir_buffer_free(&cut->room);
    }
    weir_buffer_free(&pieces);
    return status;
}

weir_status weir_input_divide(weir_context *context, void *self)
{
    return weir__input_cut(context, self, NULL);
}

static weir_status rule_lines(weir_context *context, void *self, size_t index,
                              weir__cut_rules *rules)
{
    const weir_input *input = self;

    (void)context, (void)index;
    *rules = (weir__cut_rules){true, input->cr_ends_line, .data_line = input->skip + 1};
    return WEIR_OK;
}

weir_status weir_input_divide_lines(weir_context *context, void *self)
{
    return weir__input_cut(context, self, rule_lines);
}
