#include "feeds.h"

#include "files/output/parts.h"
#include "paths.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <weir/draft.h>

typedef struct output {
    const char *path;
    const char *key; /* the same for each spelling of a file; empty for a split */
    size_t document;
    const weir__target_plan *target; /* NULL for the rejects */
} output;

typedef struct output_list {
    output *items;
    size_t count;
} output_list;

/* A source that names one file finds its writers without a look at every other output. */
typedef struct weir__outputs {
    output_list all, splits; /* in the job's order */
    output_list sorted;      /* by key, and then in the job's order */
    size_t first_unnamed;    /* the first document with a target that names no file */
} outputs;

/* The target's one file or pattern of files, or NULL if it names none. */
static const char *output_of(const weir__target_plan *target)
{
    weir_texts paths = weir__target_paths(target);
    return paths.count > 0 ? paths.items[0].text : NULL;
}

static weir__feed stronger(weir__feed a, weir__feed b)
{
    return a > b ? a : b;
}

static const char *key_of(const char *path, weir_place *room)
{
    struct stat found;

    if (strcmp(path, "-") == 0)
        return path;
    if (stat(path, &found) != 0)
        return weir_place_find(room, path) ? room->path : path;
    (void)snprintf(room->path, sizeof room->path, "%ju:%ju", (uintmax_t)found.st_dev,
                   (uintmax_t)found.st_ino);
    return room->path;
}

static int by_key(const void *left, const void *right)
{
    const output *a = left, *b = right;
    int order = strcmp(a->key, b->key);

    return order != 0 ? order : (a->document > b->document) - (a->document < b->document);
}

static bool add_output(weir__plan *plan, output added)
{
    outputs *index = plan->outputs;
    bool is_split = added.target != NULL && strchr(added.path, '{') != NULL;
    weir_place room;

    added.key = weir_pool_format(&plan->pool, "%s", is_split ? "" : key_of(added.path, &room));
    output_list *kind = is_split ? &index->splits : &index->sorted;
    index->all.items[index->all.count++] = kind->items[kind->count++] = added;
    return added.key != NULL;
}

static bool add_outputs_of(weir__plan *plan, size_t at)
{
    const weir__document *document = &plan->documents[at];

    for (size_t i = 0; i < document->flow.target_count; i++) {
        const weir__target_plan *target = &document->flow.targets[i];
        const char *path = output_of(target);
        if (target->type->internal)
            continue;
        if (path == NULL && at < plan->outputs->first_unnamed)
            plan->outputs->first_unnamed = at;
        if (path != NULL && !add_output(plan, (output){path, .document = at, .target = target}))
            return false;
    }
    if (document->reasons_path != NULL &&
        !add_output(plan, (output){document->reasons_path, .document = at}))
        return false;
    return document->rejects_path == NULL ||
           add_output(plan, (output){document->rejects_path, .document = at});
}

weir_status weir__feeds_index(weir__plan *plan, weir_error *error)
{
    size_t most = 2 * plan->count; /* rejects, and their reasons */

    for (size_t i = 0; i < plan->count; i++)
        most += plan->documents[i].flow.target_count;
    outputs *index = plan->outputs = weir_pool_alloc(&plan->pool, 1, sizeof *index);
    output *room = weir_pool_alloc(&plan->pool, 3 * most, sizeof *room);
    if (index == NULL || room == NULL)
        return weir_error_no_memory(error);
    *index = (outputs){{room, 0}, {room + most, 0}, {room + 2 * most, 0}, SIZE_MAX};
    for (size_t i = 0; i < plan->count; i++)
        if (!add_outputs_of(plan, i))
            return weir_error_no_memory(error);

    output *sorted = index->sorted.items;
    qsort(sorted, index->sorted.count, sizeof *sorted, by_key);
    for (size_t i = 1; i < index->sorted.count; i++)
        if (sorted[i].target == NULL && strcmp(sorted[i].key, sorted[i - 1].key) == 0)
            plan->documents[sorted[i].document].shares_rejects = true;
    return WEIR_OK;
}

static bool is_glob(const char *input)
{
    return strpbrk(input, "*?[") != NULL;
}

/* The last output before the document that is the very file that `input` names, or NULL. */
static const output *last_writer(const outputs *index, size_t document, const char *input)
{
    weir_place room;
    size_t low = 0;

    if (document == 0 || is_glob(input) || strcmp(input, "-") == 0)
        return NULL;
    output wanted = {.key = key_of(input, &room), .document = document};
    for (size_t high = index->sorted.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (by_key(&index->sorted.items[middle], &wanted) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    const output *before = low > 0 ? &index->sorted.items[low - 1] : NULL;
    return before != NULL && strcmp(before->key, wanted.key) == 0 ? before : NULL;
}

/* The outputs that may be among an input's files in another way than by being the one it names. */
static output_list candidates_for(const outputs *index, const char *input)
{
    return is_glob(input) ? index->all : index->splits;
}

/* Only the last parts are compared, since the folders may not have been made yet. */
static bool may_write(const output *candidate, const char *input)
{
    const char *written = basename(candidate->path);

    return !is_glob(input) || strchr(written, '{') != NULL ||
           fnmatch(basename(input), written, 0) == 0;
}

static weir__feed feed_of_input(const outputs *index, size_t document, const char *input)
{
    output_list candidates = candidates_for(index, input);

    if (last_writer(index, document, input) != NULL)
        return WEIR__FED;
    for (size_t i = 0; i < candidates.count && candidates.items[i].document < document; i++)
        if (may_write(&candidates.items[i], input))
            return WEIR__FED;
    /* A target that names no file may write any. */
    return index->first_unnamed < document ? WEIR__MAY_BE_FED : WEIR__UNFED;
}

weir__feed weir__feed_of(const weir__plan *plan, size_t document, const weir__source_plan *source)
{
    weir_texts inputs = weir__source_paths(source);
    weir__feed feed = inputs.count == 0 && document > 0 ? WEIR__MAY_BE_FED : WEIR__UNFED;

    for (size_t i = 0; i < inputs.count; i++)
        feed = stronger(feed, feed_of_input(plan->outputs, document, inputs.items[i].text));
    return feed;
}

/* Whether each option that the source has, and that could change its header, is the target's too.
 * Only a target's `header` could do that alone, since a source finds the dialect by itself. */
static bool options_agree(const weir__source_plan *source, const weir__target_plan *target)
{
    const weir_node *reading = source->use.options, *writing = target->use.options;

    for (size_t i = 0; reading->kind == WEIR_NODE_MAP && i < reading->count; i++) {
        const weir_node *own = &reading->items[i], *other = weir_node_get(writing, own->key);
        if (strcmp(own->key, "path") == 0 || strcmp(own->key, "until") == 0)
            continue;
        if (other == NULL || own->kind != WEIR_NODE_TEXT || other->kind != WEIR_NODE_TEXT ||
            strcmp(own->text, other->text) != 0)
            return false;
    }
    return weir_node_get(writing, "header") == NULL;
}

static bool reads_back(const weir__source_plan *source, const weir__target_plan *target,
                       weir_value_type *type)
{
    /* The formats whose header names all columns. In others, a job may name any. */
    static const struct {
        const char *name;
        weir_value_type type;
    } formats[] = {{"csv", WEIR_TEXT}, {"xlsx", WEIR_NULL}};

    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
        *type = formats[i].type;
        if (strcmp(source->type->about.name, formats[i].name) == 0 &&
            strcmp(target->type->about.name, formats[i].name) == 0)
            return options_agree(source, target);
    }
    return false;
}

static bool add_feeder(const weir__plan *plan, const weir__source_plan *source,
                       const output *writer, weir_buffer *feeders)
{
    weir__feeder feeder = {.document = writer->document};

    if (writer->target == NULL || !reads_back(source, writer->target, &feeder.type))
        return false;
    feeder.target = (size_t)(writer->target - plan->documents[writer->document].flow.targets);
    weir_buffer_append(feeders, &feeder, sizeof feeder);
    return true;
}

static bool list_feeders_of(const weir__plan *plan, size_t document,
                            const weir__source_plan *source, const char *input,
                            weir_buffer *feeders)
{
    /* This one takes the place of whatever was there. */
    const output *last = last_writer(plan->outputs, document, input);
    output_list candidates = candidates_for(plan->outputs, input);
    size_t size_before = feeders->size;

    for (size_t i = candidates.count; i-- > 0;) {
        const output *candidate = &candidates.items[i];
        if (last != NULL && candidate->document < last->document)
            break;
        if (candidate->document < document && may_write(candidate, input) &&
            !add_feeder(plan, source, candidate, feeders))
            return false;
    }
    return last != NULL ? add_feeder(plan, source, last, feeders)
                        : feeders->size > size_before && weir__finds_nothing(input);
}

bool weir__list_feeders(const weir__plan *plan, size_t document, const weir__source_plan *source,
                        weir_buffer *feeders)
{
    weir_texts inputs = weir__source_paths(source);

    for (size_t i = 0; i < inputs.count; i++)
        if (!list_feeders_of(plan, document, source, inputs.items[i].text, feeders))
            return false;
    return true;
}

/* Whether a path or glob finds the file, which need not exist yet. */
static bool finds(const char *input, const char *file)
{
    char beside[PATH_MAX];
    const char *name = basename(input);

    if (fnmatch(input, file, FNM_PATHNAME) == 0)
        return true;
    return fnmatch(name, basename(file), 0) == 0 &&
           snprintf(beside, sizeof beside, "%.*s%s", (int)(name - input), input, basename(file)) <
               PATH_MAX &&
           weir__same_path(beside, file);
}

static bool finds_parts(const char *input, const weir__document *writer)
{
    char part[PATH_MAX + 1];

    for (size_t i = 0; i < writer->flow.target_count; i++) {
        const char *whole = output_of(&writer->flow.targets[i]);
        if (whole != NULL && (finds(input, whole) || finds(input, weir__part_path(whole, 0, part))))
            return true;
    }
    return false;
}

static const weir_node *find_parts_input(const weir__plan *plan, size_t document, weir_texts inputs)
{
    for (size_t i = 0; i < inputs.count; i++)
        for (size_t earlier = 0; earlier < document; earlier++)
            if (finds_parts(inputs.items[i].text, &plan->documents[earlier]))
                return &inputs.items[i];
    return NULL;
}

weir_status weir__refuse_reading_parts(const weir__plan *plan, weir_error *error)
{
    for (size_t i = 0; i < plan->count; i++) {
        const weir__flow_plan *flow = &plan->documents[i].flow;
        for (size_t j = 0; j < flow->source_count; j++) {
            const weir_node *input =
                find_parts_input(plan, i, weir__source_paths(&flow->sources[j]));
            if (input != NULL)
                return weir_node_refuse(input, error,
                                        "across ranks an earlier document writes %s in parts; "
                                        "join them, and read it in a job of its own",
                                        input->text);
        }
    }
    return WEIR_OK;
}
