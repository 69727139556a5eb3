#include "schema.h"

#include <string.h>
#include <weir/job.h>

#define SCALAR "\"string\", \"number\", \"boolean\""

/* Keys whose values have a definition of their own. */
static const struct {
    const char *key, *definition;
} references[] = {
    {"source", "sources"},  {"sources", "sources"}, {"steps", "steps"}, {"target", "targets"},
    {"targets", "targets"}, {"rejects", "rejects"}, {"hooks", "hooks"},
};

static void add_text(weir_buffer *out, const char *before, const char *text)
{
    weir_buffer_printf(out, "%s", before);
    weir_text_to_json(text != NULL ? text : "", text != NULL ? strlen(text) : 0, out);
}

/* Each of these adds members to an object that has one already. */

static void add_kind(weir_buffer *out, const weir_option *option)
{
    static const char *const types[] = {
        [WEIR_OPTION_TEXT] = SCALAR ", \"null\"",
        [WEIR_OPTION_FLAG] = "\"boolean\", \"string\", \"integer\"",
        [WEIR_OPTION_COUNT] = "\"integer\", \"string\"",
        [WEIR_OPTION_NUMBER] = "\"number\", \"string\"",
        [WEIR_OPTION_TEXTS] = "\"array\", " SCALAR,
    };

    if (option->kind == WEIR_OPTION_CHOICE) {
        for (size_t i = 0; option->choices[i] != NULL; i++)
            add_text(out, i == 0 ? ", \"anyOf\": [{\"enum\": [" : ", ", option->choices[i]);
        weir_buffer_printf(out, "]}, {\"type\": \"string\", \"pattern\": \"[$][{]\"}]");
    } else if (option->kind != WEIR_OPTION_NODE) {
        weir_buffer_printf(out, ", \"type\": [%s]", types[option->kind]);
    }
    if (option->initial != NULL)
        add_text(out, ", \"default\": ", option->initial);
}

static void add_properties(weir_buffer *out, const weir_option *table, bool are_job_keys)
{
    for (const weir_option *option = table; option != NULL && option->name != NULL; option++) {
        add_text(out, ",\n      ", option->name);
        add_text(out, ": {\"description\": ", option->help);
        add_kind(out, option);
        for (size_t i = 0; are_job_keys && i < sizeof references / sizeof *references; i++)
            if (strcmp(option->name, references[i].key) == 0)
                weir_buffer_printf(out, ", \"allOf\": [{\"$ref\": \"#/definitions/%s\"}]",
                                   references[i].definition);
        weir_buffer_printf(out, "}");
    }
}

/* YAML's merge key may stand in any map. The caller closes the properties. */
static void open_properties(weir_buffer *out)
{
    weir_buffer_printf(out, "\"additionalProperties\": false, \"properties\": {\"<<\": {}");
}

typedef struct listing {
    weir_buffer *out;
    weir_role role;
} listing;

/* "properties" binds only a map, so the short form needs nothing more. */
static bool add_component(const weir_component *component, void *arg)
{
    const listing *list = arg;
    const weir_option *table = component->options;
    bool takes_any_map = table != NULL && table->name != NULL && table[1].name == NULL &&
                         (table->flags & WEIR_OPTION_MAIN) && table->kind == WEIR_OPTION_NODE;

    add_text(list->out, ",\n    ", component->name);
    add_text(list->out, ": {\"description\": ", component->help);
    if (!takes_any_map) {
        weir_buffer_printf(list->out, ", ");
        open_properties(list->out);
        add_properties(list->out, table, false);
        for (const weir_option *common = weir_catalog_keys(WEIR_KEYS_READING);
             list->role == WEIR_ROLE_SOURCE && common->name != NULL; common++)
            if (weir_option_find(table, common->name) == NULL)
                add_properties(list->out, (const weir_option[]){*common, {0}}, false);
        weir_buffer_printf(list->out, "}");
    }
    weir_buffer_printf(list->out, "}");
    return true;
}

static void add_role(weir_buffer *out, weir_role role)
{
    const char *name = weir_role_name(role);

    weir_buffer_printf(out,
                       "  \"%ss\": {\"items\": {\"$ref\": \"#/definitions/%s\"}, "
                       "\"allOf\": [{\"$ref\": \"#/definitions/%s\"}]},\n  \"%s\": {",
                       name, name, name, name);
    open_properties(out);
    add_properties(out, weir_catalog_keys((weir_keys)role), true);
    weir_catalog_each(role, add_component, &(listing){out, role});
    weir_buffer_printf(out, "}},\n");
}

static void add_keys(weir_buffer *out, const char *before, weir_keys keys, const char *after)
{
    weir_buffer_printf(out, "%s", before);
    open_properties(out);
    add_properties(out, weir_catalog_keys(keys), true);
    weir_buffer_printf(out, "}%s", after);
}

void write_schema(weir_buffer *out)
{
    add_keys(out,
             "{\"$schema\": \"http://json-schema.org/draft-07/schema#\", \"title\": \"weir job\",\n"
             "\"type\": \"object\", \"patternProperties\": {\"^x-\": {}},\n",
             WEIR_KEYS_DOCUMENT, ",\n\"definitions\": {\n");
    for (weir_role role = WEIR_ROLE_SOURCE; role <= WEIR_ROLE_TARGET; role++)
        add_role(out, role);
    add_keys(out, "  \"rejects\": {", WEIR_KEYS_REJECTS, "},\n");
    add_keys(out, "  \"hooks\": {", WEIR_KEYS_HOOKS, "}\n}}\n");
}
