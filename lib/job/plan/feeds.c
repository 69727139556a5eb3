#include "feeds.h"

#include "files/output/parts.h"
#include "paths.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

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

static bool may_write(const char *output, const char *input)
{
    /* Only the last parts are compared, since the folders may not have been made yet. */
    const char *written = basename(output), *read = basename(input);

    if (strpbrk(input, "*?[") != NULL)
        return strchr(written, '{') != NULL || fnmatch(read, written, 0) == 0;
    if (strchr(output, '{') != NULL)
        return true;
    return access(input, F_OK) == 0 ? weir__same_path(output, input) : strcmp(written, read) == 0;
}

static weir__feed feed_from(const weir__document *earlier, const char *input)
{
    weir__feed feed = WEIR__UNFED;

    if (earlier->rejects_path != NULL && may_write(earlier->rejects_path, input))
        return WEIR__FED;
    for (size_t i = 0; i < earlier->flow.target_count; i++) {
        const weir__target_plan *target = &earlier->flow.targets[i];
        const char *output = output_of(target);
        if (target->type->internal)
            continue;
        /* A target that names no file may write any. */
        if (output == NULL)
            feed = WEIR__MAY_BE_FED;
        else if (may_write(output, input))
            return WEIR__FED;
    }
    return feed;
}

weir__feed weir__feed_of(const weir__plan *plan, size_t document, const weir__source_plan *source)
{
    weir_texts inputs = weir__source_paths(source);
    weir__feed feed = inputs.count == 0 && document > 0 ? WEIR__MAY_BE_FED : WEIR__UNFED;

    for (size_t i = 0; i < inputs.count; i++)
        for (size_t earlier = 0; earlier < document; earlier++)
            feed = stronger(feed, feed_from(&plan->documents[earlier], inputs.items[i].text));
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

static bool list_feeders_of(const weir__plan *plan, size_t document,
                            const weir__source_plan *source, const char *input,
                            weir_buffer *feeders)
{
    size_t size_before = feeders->size;

    while (document-- > 0) {
        const weir__document *earlier = &plan->documents[document];
        if (earlier->rejects_path != NULL && may_write(earlier->rejects_path, input))
            return false;
        for (size_t i = 0; i < earlier->flow.target_count; i++) {
            weir__feeder feeder = {document, .target = i};
            const char *output = output_of(&earlier->flow.targets[i]);
            if (output == NULL || !may_write(output, input))
                continue;
            if (!reads_back(source, &earlier->flow.targets[i], &feeder.type))
                return false;
            weir_buffer_append(feeders, &feeder, sizeof feeder);
            /* This one takes the place of whatever was there. */
            if (weir__same_path(output, input))
                return true;
        }
    }
    return feeders->size > size_before && weir__finds_nothing(input);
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
        const char *output = output_of(&writer->flow.targets[i]);
        if (output != NULL &&
            (finds(input, output) || finds(input, weir__part_path(output, 0, part))))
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
