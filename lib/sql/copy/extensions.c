/* Installing the extensions that new tables need for their types, defaults and indexes. */
#include "copy.h"

/* The cells of a row of WEIR_COPY_EXTENSIONS, after those of the table. */
enum { NAME = 2, SCHEMA, COLUMN };

typedef enum offer { LACKING, INSTALLABLE, INSTALLED } offer;

static offer find_offer(const weir__texts *offers, const char *name)
{
    for (size_t i = 0; i < offers->count; i++)
        if (weir__is(weir__row_at(offers, i)[0], name))
            return weir__is(weir__row_at(offers, i)[1], "1") ? INSTALLED : INSTALLABLE;
    return LACKING;
}

void weir__plan_extensions(weir__copy_job *copy)
{
    const weir__texts *uses = &copy->source.catalog.extensions;
    weir__texts offers = {0};

    if (uses->count > 0 && copy->same_system)
        offers = weir__ask_catalog(&copy->target, WEIR_COPY_OFFERED_EXTENSIONS);
    for (size_t i = 0; i < uses->count; i++) {
        const char *const *use = weir__row_at(uses, i);
        const weir__copy_table *user = weir__find_table(&copy->source.catalog, use[0], use[1]);

        if (!weir__is_new(user) || find_offer(&offers, use[NAME]) != INSTALLABLE)
            continue;
        weir__take_name(copy, WEIR__EXTENSION_NAMES, "", use[NAME]);
        if (use[COLUMN] != NULL)
            weir__find_column(user, use[COLUMN])->has_new_type = true;
    }
    for (size_t i = 0; i < uses->count; i++) {
        const char *name = weir__row_at(uses, i)[NAME];

        if (find_offer(&offers, name) != INSTALLED &&
            !weir__has_name(copy, WEIR__EXTENSION_NAMES, "", name))
            weir__omit(copy, "extension", NULL, name);
    }
}

void weir__install_extensions(weir__copy_job *copy)
{
    const weir__texts *uses = &copy->source.catalog.extensions;
    const char *home = copy->target.catalog.home;

    for (size_t i = 0; i < uses->count; i++) {
        const char *const *use = weir__row_at(uses, i);

        if (!weir__has_name(copy, WEIR__EXTENSION_NAMES, "", use[NAME]) ||
            !weir__take_name(copy, WEIR__EXTENSION_NAMES, "installed", use[NAME]))
            continue;
        weir__create_schema(copy, use[SCHEMA]);
        WEIR__RUN(&copy->target, "CREATE EXTENSION IF NOT EXISTS %n SCHEMA %n CASCADE", use[NAME],
                  use[SCHEMA][0] == '\0' ? home : use[SCHEMA]);
    }
}
