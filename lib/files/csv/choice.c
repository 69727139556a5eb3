/* The header decides, and the rows below it only count by majority. */
#include "choice.h"

#include "files/finder/sample.h"

typedef weir__csv_shape shape;

typedef struct {
    const weir__csv_reading *read;
    const shape *header; /* or the first record */
    weir__csv_tally below;
    bool supported;  /* most rows are as wide */
    bool headerless; /* by the options, or by its looks */
    size_t values;   /* the bytes of the cells that are numbers, dates and the like */
} candidate;

size_t weir__csv_usual_width(const weir__csv_reading *read, const weir__csv_options *options)
{
    size_t width = 0, lead = 0;

    if (options->columns > 0)
        return options->columns;
    /* This finds the width of most rows, if most have one width. */
    for (const shape *row = read->shapes; row != NULL && row < read->shapes + read->sample.count;
         row++) {
        if (options->short_rows ? row->row.fields > width : lead == 0)
            width = row->row.fields;
        lead += row->row.fields == width ? 1 : SIZE_MAX;
    }
    return width;
}

/* Returns false if the reading has found no table of several fields. */
static bool weigh(const weir__csv_reading *read, const weir__csv_options *options, candidate *found)
{
    const weir_table_sample *sample = &read->sample;
    size_t header = read->finding.header;

    if (read->shapes == NULL || header == sample->count)
        return false;

    size_t fields = options->place.headerless ? weir__csv_usual_width(read, options)
                                              : sample->rows[header].fields;
    *found = (candidate){.read = read,
                         .header = &read->shapes[header],
                         .below = weir__csv_count_rows(read, fields),
                         .headerless = options->place.headerless ||
                                       read->finding.doubt == WEIR_DOUBT_NO_HEADER ||
                                       read->finding.doubt == WEIR_DOUBT_OTHER_ROWS};
    size_t fitting = found->below.agreeing + found->below.trailing +
                     (found->header->bare_end ? found->below.one_short : 0);
    found->supported = weir__is_most(
        options->short_rows ? found->below.wide - found->below.longer : fitting, found->below.rows);
    if (read->finding.doubt >= WEIR_DOUBT_OTHER_HEADER && read->finding.other + 1 < sample->count) {
        weir__csv_tally other =
            weir__csv_count_rows(read, sample->rows[read->finding.other + 1].fields);
        found->supported |= sample->rows[read->finding.other + 1].fields > 1 &&
                            weir__is_most(other.agreeing, other.rows);
    }
    for (size_t i = 0; i < sample->count; i++)
        found->values += sample->rows[i].value_bytes;
    if (!options->place.headerless)
        return fields > 1;
    return found->below.wide > 0 &&
           (options->columns > 0 ? fitting > 0 || found->supported : fields > 1);
}

/* Whether `upper`'s delimiter is missing from `lower`'s header, or is punctuation there as it is in
 * `upper`'s own and not in the rows. */
static bool is_prose(const candidate *upper, const candidate *lower)
{
    const weir__csv_row *row = &lower->header->row;
    shape header = weir__csv_shape_of(upper->read->dialect, row->text, row->text + row->size);

    return header.row.fields == 1 ||
           ((header.spaced ||
             weir__row_is_sentence(&upper->read->sample.rows[upper->read->finding.header])) &&
            upper->header->spaced && 2 * upper->below.spaced <= upper->below.rows);
}

/* Whether what `upper` takes for a header is a title that happens to hold that delimiter. Pieces of
 * numbers with decimal commas look like a table too, so one without a header must do better. */
static bool displaces(const candidate *lower, const candidate *upper)
{
    int signs = !upper->supported + (lower->header->tight > upper->header->tight) +
                is_prose(upper, lower) +
                (lower->read->finding.typed != 0 && lower->below.agreeing == lower->below.rows &&
                 upper->below.agreeing < upper->below.rows);

    if (lower->headerless && ((upper->supported && upper->header->tight > 0) ||
                              !is_prose(upper, lower) || lower->values < upper->values))
        return false;
    return lower->supported && signs >= 2;
}

/* A wrong delimiter cuts values apart or runs them together. That counts against a reading which is
 * weak anyway, and not against a good one whose cells hold lists of numbers. */
static bool has_far_more_values(const candidate *a, const candidate *b)
{
    bool is_weak = !b->supported || b->read->finding.doubt != WEIR_DOUBT_NONE ||
                   (b->header->tight == 0 && 2 * b->below.spaced < b->below.rows);

    return is_weak && a->supported && a->below.rows > 1 && 2 * a->values > 3 * b->values;
}

static bool is_better(const candidate *a, const candidate *b)
{
    const shape *one = a->header, *other = b->header;

    if (has_far_more_values(a, b) || has_far_more_values(b, a))
        return a->values > b->values;

    if (one->row.text != other->row.text)
        return one->row.text > other->row.text ? displaces(a, b) : !displaces(b, a);
    if (a->supported != b->supported)
        return a->supported;
    if (one->misquoted != other->misquoted)
        return other->misquoted;
    if ((a->headerless || b->headerless) && a->values != b->values)
        return a->values > b->values;
    if (one->tight != other->tight)
        return one->tight > other->tight;
    return one->row.fields > other->row.fields;
}

/* The name stands unless the file has no tab, and plainly has another delimiter. */
static bool is_tsv(const weir__csv_reading *tabbed, const candidate *best)
{
    for (size_t i = 0; i < tabbed->sample.count; i++) {
        if (tabbed->sample.rows[i].fields > 1)
            return true;
    }
    return best->read == NULL || best->header->tight == 0 || best->read->finding.header > 0 ||
           best->below.agreeing < best->below.rows;
}

size_t weir__csv_choose(const weir__csv_reading *readings, size_t count,
                        const weir__csv_options *options)
{
    candidate best = {0}, next;

    for (size_t i = 0; i < count; i++) {
        if (weigh(&readings[i], options, &next) && (best.read == NULL || is_better(&next, &best)))
            best = next;
    }
    for (size_t i = 0; i < count && options->named_tsv; i++) {
        if (readings[i].dialect.delimiter[0] == '\t' && is_tsv(&readings[i], &best))
            return i;
    }
    return best.read != NULL ? (size_t)(best.read - readings) : count - 1;
}
