/* Each rank's share of a file is first moved to the next line's start. There, a reader can only be
 * at a record's start or between quotes. So each rank scans its piece once, following both cases,
 * and tells the others how each case ends and how many lines it has seen. The file's first piece
 * starts at a record, and from that every rank works out which case holds at every cut, and its
 * line. A cut between quotes moves on to the end of that record. Nothing is guessed. */
#include "cut.h"

#include "input.h"
#include "system.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>
#include <weir/ranks.h>

enum { PORTION = 128 << 10 };

typedef struct piece {
    size_t index; /* of the file */
    uint64_t from, to, lines;
    bool ends_inside[2]; /* if it starts outside quotes, and if inside */
} piece;

typedef struct cutter {
    weir_context *context;
    const weir__input_file *file;
    weir__cut_rules rules;
    int descriptor;
    uint64_t start, size; /* of the records, and of the file, as stored */
    weir_buffer room;
    piece own;
} cutter;

/* The size of the whole lines in the text, less a CR at its end that an LF may yet follow. */
static size_t whole_lines(const cutter *cut, const char *text, size_t size)
{
    const char *end = memrchr(text, '\n', size);

    if (end == NULL && cut->rules.cr_ends_line)
        end = memrchr(text, '\r', size - 1);
    return end == NULL ? 0 : (size_t)(end + 1 - text);
}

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
        *size = from + got == to ? got : whole_lines(cut, *text, got);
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

static void follow_quotes(const weir__cut_rules *rules, char *text, size_t size, bool inside[2])
{
    bool alike = inside[0] == inside[1];

    inside[0] = rules->ends_inside(rules->arg, text, size, inside[0]);
    inside[1] = alike ? inside[0] : rules->ends_inside(rules->arg, text, size, inside[1]);
}

static weir_status scan(cutter *cut)
{
    piece *own = &cut->own;
    weir_status status = move_to_line(cut, &own->from);

    if (status == WEIR_OK)
        status = move_to_line(cut, &own->to);
    own->ends_inside[1] = own->from > cut->start && cut->rules.ends_inside != NULL;
    /* No rank needs to know how the last piece ends. */
    for (uint64_t at = own->from; status == WEIR_OK && at < own->to && own->to < cut->size;) {
        char *text = NULL;
        size_t size = 0;

        if ((status = read_lines(cut, at, own->to, &text, &size)) != WEIR_OK)
            break;
        own->lines += weir__count_line_ends(text, size, cut->rules.cr_ends_line);
        if (cut->rules.ends_inside != NULL)
            follow_quotes(&cut->rules, text, size, own->ends_inside);
        at += size;
    }
    return status;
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

/* Follows the pieces of the ranks before this one, and sets the file's range from where they end.
 */
static weir_status settle(cutter *cut, const weir_buffer *received, weir__input_range *range)
{
    uint64_t from = cut->own.from, to = cut->own.to, line = cut->rules.data_line, unused = 0;
    weir_status status = WEIR_OK;
    bool inside = false;

    for (size_t rank = 0; rank < weir_rank(cut->context); rank++) {
        const piece *pieces = (const piece *)received[rank].data;
        for (size_t i = 0; i < received[rank].size / sizeof *pieces; i++) {
            if (pieces[i].index == cut->own.index) {
                inside = pieces[i].ends_inside[inside];
                line += pieces[i].lines;
            }
        }
    }
    if (inside)
        status = move_out_of_quotes(cut, &from, &line);
    if (status == WEIR_OK && cut->own.ends_inside[inside])
        status = move_out_of_quotes(cut, &to, &unused);

    if (range->from > 0)
        *range = (weir__input_range){.from = from, .line = line, .is_elsewhere = from >= to};
    range->to = to;
    return status;
}

/* Leaves `descriptor` at -1 if the file cannot be cut. */
static weir_status start_cutting(cutter *cut, weir_input *input, weir__cut_ruler *ruler)
{
    size_t index = cut->own.index;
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
    return scan(cut);
}

/* Only the first and the last file of a share can be shared with other ranks. */
static weir_status take_share(weir_context *context, weir_input *input, weir__cut_ruler *ruler,
                              cutter cuts[2], size_t *cut_count)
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
        *cut = (cutter){context, file, .descriptor = -1, .size = size, .own = {i, from, to}};
        status = start_cutting(cut, input, ruler);
        if (cut->descriptor >= 0)
            file->range.from = from;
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
    weir_status status = take_share(context, input, ruler, cuts, &count);

    for (size_t i = 0; i < count; i++)
        weir_buffer_append(&pieces, &cuts[i].own, sizeof cuts[i].own);
    if (status == WEIR_OK)
        status = weir_ranks_gather(context, &pieces, &received);
    for (cutter *cut = cuts; cut < cuts + count; cut++) {
        if (status == WEIR_OK && cut->descriptor >= 0)
            status = settle(cut, received, &input->state->files[cut->own.index].range);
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
