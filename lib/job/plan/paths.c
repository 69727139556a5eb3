#include "paths.h"

#include "files/common/system.h"
#include "files/output/place.h"
#include "record/options/options.h"
#include "sql/connection/address.h"

#include <glob.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static weir_texts paths_in(const weir__use *use, const weir_component *about,
                           const weir_option *option)
{
    const weir_node *node = option != NULL ? weir__use_option(use, about, option) : NULL;
    weir_texts paths = {0};

    if (node == NULL || weir__option_read(&(weir_option){option->name, .kind = WEIR_OPTION_TEXTS},
                                          node, &paths, NULL))
        return (weir_texts){0};
    return paths;
}

weir_texts weir__source_paths(const weir__source_plan *source)
{
    const weir_component *about = &source->type->about;
    return paths_in(&source->use, about, weir_option_find(about->options, "path"));
}

weir_texts weir__target_paths(const weir__target_plan *target)
{
    const weir_component *about = &target->type->about;
    return paths_in(&target->use, about, weir_option_find(about->options, "path"));
}

bool weir__same_path(const char *a, const char *b)
{
    struct stat first, second;
    weir__place here, there;

    if (strcmp(a, "-") == 0 || strcmp(b, "-") == 0)
        return false;
    if (stat(a, &first) == 0)
        return S_ISREG(first.st_mode) && stat(b, &second) == 0 && weir__same_file(&first, &second);
    return weir__place_find(&here, a) && weir__place_find(&there, b) &&
           strcmp(here.path, there.path) == 0;
}

bool weir__finds_nothing(const char *input)
{
    glob_t found = {0};
    bool nothing = strcmp(input, "-") != 0 && access(input, F_OK) != 0 &&
                   glob(input, GLOB_NOSORT, NULL, &found) == GLOB_NOMATCH;

    globfree(&found);
    return nothing;
}

/* `dash` is what "-" stands for, since a shell may have put a file there. */
static bool is_among(const char *path, weir_texts paths, const char *dash)
{
    for (size_t i = 0; i < paths.count; i++)
        if (weir__same_path(path,
                            strcmp(paths.items[i].text, "-") == 0 ? dash : paths.items[i].text))
            return true;
    return false;
}

static bool use_consults(const weir__use *use, const weir_component *about, const char *path)
{
    for (const weir_option *option = about->options; option != NULL && option->name != NULL;
         option++)
        if ((option->flags & WEIR_OPTION_READS) &&
            is_among(path, paths_in(use, about, option), "-"))
            return true;
    return false;
}

static bool steps_consult(const weir__step_plan *steps, size_t count, const char *path)
{
    for (size_t i = 0; i < count; i++)
        if (steps[i].type != NULL ? use_consults(&steps[i].use, &steps[i].type->about, path)
                                  : steps_consult(steps[i].steps, steps[i].step_count, path))
            return true;
    return false;
}

bool weir__document_consults(const weir__document *document, const char *path)
{
    const weir__flow_plan *flow = &document->flow;

    for (size_t i = 0; i < flow->source_count; i++)
        if (use_consults(&flow->sources[i].use, &flow->sources[i].type->about, path))
            return true;
    for (size_t i = 0; i < flow->target_count; i++) {
        const weir__target_plan *target = &flow->targets[i];
        if (use_consults(&target->use, &target->type->about, path) ||
            steps_consult(target->steps, target->step_count, path))
            return true;
    }
    return steps_consult(&flow->steps, 1, path);
}

bool weir__document_reads(const weir__document *document, const char *path)
{
    for (size_t i = 0; i < document->flow.source_count; i++)
        if (is_among(path, weir__source_paths(&document->flow.sources[i]), "/dev/stdin"))
            return true;
    return weir__document_consults(document, path);
}

static bool target_writes(const weir__target_plan *target, const char *path)
{
    const weir_component *about = &target->type->about;
    weir_texts dsn = paths_in(&target->use, about, weir_option_find(about->options, "dsn"));
    const char *database = dsn.count > 0 ? weir__address_file(dsn.items->text) : NULL;

    return is_among(path, weir__target_paths(target), "/dev/stdout") ||
           (database != NULL && weir__same_path(path, database));
}

bool weir__document_writes(const weir__document *document, const char *path)
{
    for (size_t i = 0; i < document->flow.target_count; i++)
        if (target_writes(&document->flow.targets[i], path))
            return true;
    return false;
}
