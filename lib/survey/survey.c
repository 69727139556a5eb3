/* The evidence of all columns, from all workers and ranks.
 *
 * A worker gathers a block's evidence by itself, and holds the lock only to copy what is known and
 * to merge. Merging takes maxima, unions and earliest sightings, so the order does not matter. */
#include "evidence.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <weir/ranks.h>

enum { RANK_SHIFT = 44 };

struct weir_survey {
    weir_storage storage;
    pthread_mutex_t lock; /* guards the rest */
    weir__evidence *evidence;
    size_t count;
    const weir_columns *columns; /* of the widest rows so far */
};

weir_survey *weir_survey_create(weir_storage storage)
{
    weir_survey *survey = calloc(1, sizeof *survey);

    if (survey != NULL) {
        survey->storage = storage;
        pthread_mutex_init(&survey->lock, NULL);
    }
    return survey;
}

static void forget_columns(weir_survey *survey)
{
    for (; survey->count > 0; survey->count--)
        weir__number_set_free(survey->evidence[survey->count - 1].numbers);
}

void weir_survey_free(weir_survey *survey)
{
    if (survey == NULL)
        return;
    pthread_mutex_destroy(&survey->lock);
    forget_columns(survey);
    free(survey->evidence);
    free(survey);
}

bool weir_survey_knows(const weir_survey *survey, const weir_schema_column *column)
{
    return weir__is_known(&survey->storage, column);
}

/* Returns false if memory ran out. */
static bool widen(weir_survey *survey, const weir_columns *columns)
{
    if (columns->count <= survey->count)
        return true;

    weir__evidence *all = reallocarray(survey->evidence, columns->count, sizeof *all);
    if (all == NULL)
        return false;
    survey->evidence = all;
    survey->columns = columns;
    for (; survey->count < columns->count; survey->count++) {
        all[survey->count] = (weir__evidence){.numbers = weir__number_set_create(survey->count)};
        if (all[survey->count].numbers == NULL)
            return false;
    }
    return true;
}

weir_status weir_survey_add(weir_survey *survey, const weir_rows *rows)
{
    if (rows->count == 0 || rows->columns->count == 0)
        return WEIR_OK;

    size_t count = rows->columns->count;
    weir__evidence *fresh = reallocarray(NULL, count, sizeof *fresh);

    pthread_mutex_lock(&survey->lock);
    bool has_room = fresh != NULL && widen(survey, rows->columns);
    if (has_room)
        memcpy(fresh, survey->evidence, count * sizeof *fresh);
    pthread_mutex_unlock(&survey->lock);

    if (has_room) {
        weir__evidence_gather(fresh, &survey->storage, rows);
        pthread_mutex_lock(&survey->lock);
        for (size_t i = 0; i < count; i++) {
            weir__evidence_merge(&survey->evidence[i], &fresh[i]);
            has_room &= !(fresh[i].seen & WEIR__SAW_NO_MEMORY);
        }
        pthread_mutex_unlock(&survey->lock);
    }
    free(fresh);
    return has_room ? WEIR_OK : WEIR_NO_MEMORY;
}

static weir__evidence evidence_of(weir_survey *survey, size_t index)
{
    pthread_mutex_lock(&survey->lock);
    weir__evidence evidence = index < survey->count ? survey->evidence[index] : (weir__evidence){0};
    pthread_mutex_unlock(&survey->lock);
    return evidence;
}

weir_finding weir_survey_choose(weir_survey *survey, size_t index, const weir_schema_column *column)
{
    weir__evidence evidence = evidence_of(survey, index);

    return weir__choose(&evidence, &survey->storage, column);
}

weir_status weir_survey_advise(weir_context *context, weir_survey *survey, size_t index,
                               const char *name, const weir_schema_column *column)
{
    weir__evidence evidence = evidence_of(survey, index);
    weir_finding finding = weir__choose(&evidence, &survey->storage, column);
    bool was_asked_for =
        (evidence.seen & WEIR__SAW_ASKED_TEXT) && column != NULL && column->type == WEIR_TEXT;

    if (!finding.surveyed || finding.declared.type != WEIR_TEXT ||
        !(evidence.seen & WEIR__SAW_TEXT) || was_asked_for)
        return WEIR_OK;
    return weir__readings_note(context, &evidence.readings, name);
}

/* Each rank numbers its own records, so the rank goes in front to give the order of the input. */
static void pack_sighting(weir_buffer *message, weir__sighting sighting, size_t rank)
{
    const char *file = sighting.number != 0 ? sighting.file : "";

    sighting.number |= sighting.number != 0 ? (uint64_t)rank << RANK_SHIFT : 0;
    weir_buffer_append(message, &sighting, sizeof sighting);
    weir_message_add_text(message, file, strlen(file));
}

static bool take_sighting(weir_context *context, weir_buffer *message, weir__sighting *sighting)
{
    weir_message_take(message, sighting, sizeof *sighting);
    sighting->file = weir_context_text(context, weir_message_take_text(message).text);
    return sighting->file != NULL;
}

/* A zero ends them. */
static void pack_numbers(weir_buffer *message, const weir__evidence *evidence)
{
    if (!(evidence->seen & WEIR__SAW_RESPELLING))
        weir__number_set_list(evidence->numbers, message);
    weir_buffer_append(message, &(uint64_t){0}, sizeof(uint64_t));
}

static bool take_numbers(weir_buffer *message, weir__evidence *evidence)
{
    for (;;) {
        uint64_t entry = 0;

        weir_message_take(message, &entry, sizeof entry);
        if (entry == 0)
            return !(evidence->seen & WEIR__SAW_NO_MEMORY);
        if (!(evidence->seen & WEIR__SAW_RESPELLING))
            evidence->seen |= weir__evidence_add_number(evidence, entry);
    }
}

static void pack(const weir_survey *survey, size_t rank, weir_buffer *message)
{
    for (size_t i = 0; i < survey->count; i++) {
        const weir__evidence *evidence = &survey->evidence[i];
        weir_name name = survey->columns->names[i];

        weir_message_add_text(message, name.text, name.size);
        weir_buffer_append(message, evidence, sizeof *evidence);
        pack_sighting(message, evidence->number, rank);
        pack_sighting(message, evidence->text, rank);
        pack_sighting(message, evidence->float_loss, rank);
        pack_numbers(message, evidence);
    }
}

/* The survey has the columns of all ranks, so each name is among them. */
static bool take(weir_context *context, weir_survey *survey, weir_buffer message)
{
    while (message.size > 0) {
        ptrdiff_t index = weir_columns_find(survey->columns, weir_message_take_text(&message).text);
        weir__evidence other;

        weir_message_take(&message, &other, sizeof other);
        if (!take_sighting(context, &message, &other.number) ||
            !take_sighting(context, &message, &other.text) ||
            !take_sighting(context, &message, &other.float_loss) ||
            !take_numbers(&message, &survey->evidence[index]))
            return false;
        weir__evidence_merge(&survey->evidence[index], &other);
    }
    return true;
}

weir_status weir_survey_join(weir_context *context, weir_survey *survey,
                             const weir_columns *columns)
{
    const weir_buffer *received;
    weir_buffer message = {0};

    if (weir_rank_count(context) == 1)
        return WEIR_OK;
    pack(survey, weir_rank(context), &message);
    weir_status status = weir_ranks_gather(context, &message, &received);
    weir_buffer_free(&message);

    forget_columns(survey);
    for (size_t rank = 0; rank < weir_rank_count(context) && status == WEIR_OK; rank++)
        if (!widen(survey, columns) || !take(context, survey, received[rank]))
            status = WEIR_NO_MEMORY;
    return status;
}
