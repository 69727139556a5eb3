/* `weir load`: turns its operands and flags into a job, which then runs like any other. */
#include "commands.h"
#include "end.h"
#include "memory.h"
#include "terminal.h"

#include <string.h>

typedef struct load {
    const invocation *call;
    end *sources;
    size_t source_count;
    end target;
    bool has_target;
    secrets secrets;
} load;

static end new_end(load *job)
{
    return (end){.options.kind = WEIR_NODE_MAP,
                 .secrets = job->call->flags.print_job ? &job->secrets : NULL};
}

static bool put_in_sources(load *job, const char *name, const char *text)
{
    bool taken = false;

    for (size_t i = 0; i < job->source_count; i++)
        taken |= put_if_taken(&job->sources[i], name, text);
    return taken;
}

static int refuse_option(const load *job, const char *name)
{
    const char *source = job->sources[0].where.component->name;
    const char *target = job->has_target ? job->target.where.component->name : NULL;
    const char *advice =
        target == NULL
            ? format_text("`weir help %s` lists them", source)
            : format_text("`weir help %s` and `weir help %s` list theirs", source, target);
    const weir_component *other = find_owner(WEIR_ROLE_SOURCE, name);

    if (strcmp(name, "header") == 0 && option_of(&job->sources[0], "header_row") != NULL)
        advice = "an input without a header is read with --header-row none";
    else if (other != NULL)
        advice =
            format_text("the %s source has it, which --from %s chooses", other->name, other->name);
    if (target == NULL)
        return refuse_usage("%s is no option of the %s source; %s", spell_flag(name), source,
                            advice);
    return refuse_usage("%s is no option of the %s source or the %s target; %s", spell_flag(name),
                        source, target, advice);
}

static int locate(end *side, const char *operand)
{
    if (side->where.is_tabbed)
        put_if_taken(side, "delimiter", "tab");
    if (put_if_taken(side, side->where.is_url ? "url" : "path", operand))
        return EXIT_DONE;
    return refuse_usage("the %s %s takes no %s; write a job file for it",
                        side->where.component->name, weir_role_name(side->where.role),
                        side->where.is_url ? "URL" : "file");
}

/* Inputs of one format that follow each other make one source. */
static int add_input(load *job, const char *operand)
{
    end source = new_end(job);
    int status = find_place(operand, WEIR_ROLE_SOURCE, job->call->flags.from, &source.where);

    if (status != EXIT_DONE)
        return status;
    const weir_option *path = weir_option_find(source.where.component->options, "path");
    if (job->source_count == 0 || path == NULL || path->kind != WEIR_OPTION_TEXTS ||
        job->sources[job->source_count - 1].where.component != source.where.component)
        job->sources[job->source_count++] = source;
    return locate(&job->sources[job->source_count - 1], operand);
}

/* --table names the table on each side that needs one. A source with a query needs none. */
static int add_table(load *job)
{
    const char *table = job->call->flags.table;
    bool has_query = weir_node_get(&job->call->passed, "query") != NULL;

    if (!job->has_target || option_of(&job->target, "table") == NULL)
        return table == NULL || put_in_sources(job, "table", table) ? EXIT_DONE
                                                                    : refuse_option(job, "table");
    for (size_t i = 0; i < job->source_count && table != NULL && !has_query; i++)
        if (option_of(&job->sources[i], "query") != NULL)
            put_if_taken(&job->sources[i], "table", table);
    if (table == NULL && weir_node_get(&job->call->passed, "to_table") != NULL)
        return EXIT_DONE;
    if (table == NULL && (table = base_name_of(job->call->operands[0])) == NULL)
        return refuse_usage("give --table, since the input's name does not suggest one");
    put_if_taken(&job->target, "table", table);
    return EXIT_DONE;
}

static int add_target(load *job, const char *operand)
{
    const flag_values *flags = &job->call->flags;
    end *target = &job->target;
    const char *usual_mode =
        flags->incremental.count > 0 && flags->key.count > 0 ? "upsert" : "create";
    int status;

    if ((status = find_place(operand, WEIR_ROLE_TARGET, flags->to, &target->where)) ||
        (status = locate(target, operand)) || (status = add_table(job)))
        return status;
    if (!put_if_taken(target, "mode", flags->mode != NULL ? flags->mode : usual_mode) &&
        flags->mode != NULL)
        return refuse_option(job, "mode");
    /* A target with batches of its own, as http has, is what the user means by the flag. */
    const weir_node *batch_size = weir_node_get(&job->call->own, "batch_size");
    if (batch_size != NULL)
        put_if_taken(target, "batch_size", batch_size->text);
    for (size_t i = 0; i < flags->key.count; i++)
        if (!put_if_taken(target, "key", flags->key.items[i].text))
            return refuse_option(job, "key");
    return EXIT_DONE;
}

static int add_type(load *job, const char *text)
{
    const char *equals = strrchr(text, '=');

    if (equals == NULL)
        return refuse_usage("--type takes COLUMN=TYPE, not \"%s\"", text);
    const char *column = format_text("%.*s", (int)(equals - text), text);
    const char *colon = strchr(equals, ':');
    weir_node type = literal(column, equals + 1);
    if (colon != NULL) {
        type = (weir_node){WEIR_NODE_MAP, .key = column};
        add_node(&type,
                 literal("type", format_text("%.*s", (int)(colon - equals - 1), equals + 1)));
        add_node(&type, literal("format", colon + 1));
    }
    for (size_t i = 0; i < job->source_count; i++)
        *entry_of(entry_of(&job->sources[i].options, "types", WEIR_NODE_MAP), column,
                  WEIR_NODE_TEXT) = type;
    return EXIT_DONE;
}

/* Commas part several, as in id=integer,day=date. A format may hold commas, so it ends the list. */
static int add_types(load *job, const char *text)
{
    const char *equals = strchr(text, '=');
    const char *comma = equals != NULL ? equals + 1 + strcspn(equals + 1, ",:=") : NULL;

    if (comma == NULL || *comma != ',' || strchr(comma, '=') == NULL)
        return add_type(job, text);
    int status = add_type(job, format_text("%.*s", (int)(comma - text), text));
    return status == EXIT_DONE ? add_types(job, comma + 1) : status;
}

/* The flag takes a column, or another of the option's keys as in name=east. */
static int add_increment(load *job)
{
    const flag_values *flags = &job->call->flags;

    if (flags->overlap != NULL && flags->incremental.count == 0)
        return refuse_usage("--overlap needs --incremental COLUMN");
    for (size_t i = 0; i < flags->incremental.count; i++) {
        const char *text = flags->incremental.items[i].text;
        if (!put_in_sources(job, "incremental",
                            strchr(text, '=') != NULL ? text : format_text("column=%s", text)))
            return refuse_option(job, "incremental");
    }
    if (flags->overlap != NULL)
        put_in_sources(job, "incremental", format_text("overlap=%s", flags->overlap));
    return EXIT_DONE;
}

static int add_passed(load *job, const weir_node *flag)
{
    bool is_targets = strncmp(flag->key, "to_", 3) == 0;

    if ((!is_targets && put_in_sources(job, flag->key, flag->text)) ||
        (job->has_target &&
         put_if_taken(&job->target, flag->key + (is_targets ? 3 : 0), flag->text)))
        return EXIT_DONE;
    return refuse_option(job, flag->key);
}

static int gather(load *job)
{
    const invocation *call = job->call;
    size_t input_count = call->operand_count - job->has_target;
    int status = EXIT_DONE;

    job->sources = allocate(input_count, sizeof *job->sources);
    job->target = new_end(job);
    for (size_t i = 0; status == EXIT_DONE && i < input_count; i++)
        status = add_input(job, call->operands[i]);
    if (status == EXIT_DONE)
        status = job->has_target ? add_target(job, call->operands[input_count]) : add_table(job);
    for (size_t i = 0; status == EXIT_DONE && i < call->flags.type.count; i++)
        status = add_types(job, call->flags.type.items[i].text);
    if (status == EXIT_DONE)
        status = add_increment(job);
    for (size_t i = 0; status == EXIT_DONE && i < call->passed.count; i++)
        status = add_passed(job, &call->passed.items[i]);
    if (status == EXIT_DONE && call->flags.max_rejects != NULL && call->flags.rejects == NULL)
        return refuse_usage("--max-rejects needs --rejects FILE");
    return status;
}

static weir_node entry_for(const char *key, const end *side)
{
    weir_node entry = {WEIR_NODE_MAP, .key = key};
    weir_node *path = (weir_node *)weir_node_get(&side->options, "path");

    if (path != NULL && path->count == 1)
        *path = (weir_node){.key = "path", .text = path->items[0].text};
    add_node(&entry, side->options)->key = side->where.component->name;
    return entry;
}

static weir_node make_document(const load *job)
{
    const flag_values *flags = &job->call->flags;
    weir_node document = {.kind = WEIR_NODE_MAP}, sources = {WEIR_NODE_LIST, .key = "sources"};

    for (const char *const *pair = job->call->options.overrides; *pair != NULL; pair += 2)
        add_node(&document, literal(pair[0], pair[1]));
    for (size_t i = 0; i < job->source_count; i++)
        add_node(&sources, entry_for(NULL, &job->sources[i]));
    if (sources.count == 1)
        add_node(&document, sources.items[0])->key = "source";
    else
        add_node(&document, sources);
    if (job->has_target)
        add_node(&document, entry_for("target", &job->target));
    if (flags->rejects != NULL) {
        weir_node *rejects = entry_of(&document, "rejects", WEIR_NODE_MAP);
        add_node(rejects, literal("path", flags->rejects));
        if (flags->max_rejects != NULL)
            add_node(rejects, literal("limit", flags->max_rejects));
    }
    return document;
}

int describe_inputs(const invocation *call, weir_node *document, const char **format)
{
    load gathered = {.call = call};
    int status = gather(&gathered);

    if (status == EXIT_DONE) {
        *document = make_document(&gathered);
        *format = gathered.sources[0].where.component->name;
    }
    return status;
}

int load_command(const invocation *call)
{
    load gathered = {.call = call, .has_target = true};
    int status = gather(&gathered);

    if (status != EXIT_DONE)
        return status;
    weir_node document = make_document(&gathered);
    return run_or_print(&document, call, gathered.secrets.are_hidden);
}
