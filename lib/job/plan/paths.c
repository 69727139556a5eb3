#include "paths.h"

#include "files/common/system.h"
#include "options/options.h"

#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <weir/draft.h>

weir_texts weir__option_paths(const weir__use *use, const weir_component *about,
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
    return weir__option_paths(&source->use, about, weir_option_find(about->options, "path"));
}

weir_texts weir__target_paths(const weir__target_plan *target)
{
    const weir_component *about = &target->type->about;
    return weir__option_paths(&target->use, about, weir_option_find(about->options, "path"));
}

bool weir__same_path(const char *a, const char *b)
{
    struct stat first, second;
    weir_place here, there;

    if (strcmp(a, "-") == 0 || strcmp(b, "-") == 0)
        return false;
    if (stat(a, &first) == 0)
        return S_ISREG(first.st_mode) && stat(b, &second) == 0 && weir__same_file(&first, &second);
    return weir_place_find(&here, a) && weir_place_find(&there, b) &&
           strcmp(here.path, there.path) == 0;
}

static bool matches_nothing(const char *input)
{
    glob_t found = {0};
    bool nothing = strcmp(input, "-") != 0 && access(input, F_OK) != 0 &&
                   glob(input, GLOB_NOSORT, NULL, &found) == GLOB_NOMATCH;

    globfree(&found);
    return nothing;
}

bool weir__finds_nothing(const char *input)
{
    const char *members = strcasestr(input, ".zip/");
    char archive[PATH_MAX];

    if (members == NULL)
        return matches_nothing(input);
    (void)snprintf(archive, sizeof archive, "%.*s", (int)(strchr(members, '/') - input), input);
    return matches_nothing(archive);
}
