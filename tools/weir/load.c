/* `weir load`: turns its operands and flags into a job, which then runs like any other. */
#include "commands.h"
#include "memory.h"
#include "place.h"
#include "terminal.h"

#include <ctype.h>
#include <string.h>
#include <weir/reader.h>

/* A source or the target, with the options gathered for it so far. */
typedef struct end {
    place where;
    weir_node options;
} end;

typedef struct load {
    const invocation *call;
    end *sources;
    size_t source_count;
    end target;
    bool has_target, hid_secret;
    size_t hidden_urls;
} load;

weir_node literal(const char *key, const char *text)
{
    return (weir_node){
        .key = key, .text = replace_all(text, "${", "$${"), .quoted = text[0] == '\0'};
}

static const weir_option *option_of(const end *side, const char *name)
{
    const weir_option *option = weir_option_find(side->where.component->options, name);

    if (option == NULL && side->where.role == WEIR_ROLE_SOURCE)
        return weir_option_find(weir_catalog_keys(WEIR_KEYS_READING), name);
    return option;
}

static weir_node *entry_of(weir_node *map, const char *key, weir_node_kind kind)
{
    weir_node *entry = (weir_node *)weir_node_get(map, key);
    return entry != NULL ? entry : add_node(map, (weir_node){kind, .key = key});
}

static const char *variable_for(const end *side, const char *name)
{
    char *variable =
        format_text("%s%s", side->where.role == WEIR_ROLE_SOURCE ? "SOURCE_" : "", name);

    for (char *at = variable; *at != '\0'; at++)
        *at = isalnum((unsigned char)*at) ? (char)toupper((unsigned char)*at) : '_';
    return format_text("${env:WEIR_%s}", variable);
}

/* A printed job names an environment variable where a secret was: for the password in an address,
 * or else for the whole value. */
static weir_node secret(load *job, const end *side, const char *name, const char *text)
{
    weir_node node = literal(name, text);
    weir_buffer hidden = {0};

    if (!job->call->flags.print_job || strcmp(name, "user") == 0)
        return node;
    if (strcmp(name, "url") == 0)
        weir_hide_passwords(replace_all(node.text, " ", "%20"), variable_for(side, "password"),
                            &hidden);
    else
        weir_buffer_printf(&hidden, "%s", variable_for(side, name));
    node.text = take_text(&hidden);
    job->hid_secret |= strstr(node.text, "${env:WEIR_") != NULL;
    return node;
}

void add_items(weir_node *list, const char *text)
{
    for (size_t size;; text += size + 1) {
        size = strcspn(text, ",");
        add_node(list, literal(NULL, format_text("%.*s", (int)size, text)));
        if (text[size] == '\0')
            return;
    }
}

/* A token may stand anywhere in a query, so a printed job leaves out all of such a URL. */
static weir_node input_path(load *job, const end *side, const char *text)
{
    weir_buffer shown = {0};

    weir_path_show(text, &shown);
    if (strcmp(take_text(&shown), text) == 0 || !job->call->flags.print_job)
        return literal(NULL, text);
    job->hid_secret = true;

    size_t number = ++job->hidden_urls;
    return (weir_node){.text =
                           variable_for(side, number > 1 ? format_text("url_%zu", number) : "url")};
}

/* A list is written with commas or by repeating the flag, and a map as NAME=VALUE. */
static void put(load *job, end *side, const weir_option *option, const char *text)
{
    const char *name = option->name, *equals = strchr(text, '=');
    bool is_code = option->flags & WEIR_OPTION_CODE,
         is_secret = (option->flags & WEIR_OPTION_SECRET) || strcmp(name, "url") == 0;
    weir_node *entry = entry_of(&side->options, name, WEIR_NODE_LIST);

    if (option->kind == WEIR_OPTION_NODE && equals != NULL && !is_code) {
        if (entry->kind != WEIR_NODE_MAP)
            *entry = (weir_node){WEIR_NODE_MAP, .key = name};
        const char *key = format_text("%.*s", (int)(equals - text), text);
        *entry_of(entry, key, WEIR_NODE_TEXT) =
            is_secret ? secret(job, side, key, equals + 1) : literal(key, equals + 1);
    } else if (option->kind == WEIR_OPTION_TEXTS && strcmp(name, "path") == 0) {
        add_node(entry, input_path(job, side, text));
    } else if (option->kind == WEIR_OPTION_TEXTS && !is_code) {
        add_items(entry, text);
    } else if (is_code && option->kind == WEIR_OPTION_TEXTS && side == &job->target) {
        add_node(entry, (weir_node){.text = text, .quoted = true});
    } else if (is_code) {
        *entry = (weir_node){.key = name, .text = text, .quoted = true};
    } else {
        *entry = is_secret ? secret(job, side, name, text) : literal(name, text);
    }
}

static bool put_if_taken(load *job, end *side, const char *name, const char *text)
{
    const weir_option *option = option_of(side, name);

    if (option != NULL)
        put(job, side, option, text);
    return option != NULL;
}

static bool put_in_sources(load *job, const char *name, const char *text)
{
    bool taken = false;

    for (size_t i = 0; i < job->source_count; i++)
        taken |= put_if_taken(job, &job->sources[i], name, text);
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

static int locate(load *job, end *side, const char *operand)
{
    if (side->where.is_tabbed)
        put_if_taken(job, side, "delimiter", "tab");
    if (put_if_taken(job, side, side->where.is_url ? "url" : "path", operand))
        return EXIT_DONE;
    return refuse_usage("the %s %s takes no %s; write a job file for it",
                        side->where.component->name, weir_role_name(side->where.role),
                        side->where.is_url ? "URL" : "file");
}

/* Inputs of one format that follow each other make one source. */
static int add_input(load *job, const char *operand)
{
    end source = {.options.kind = WEIR_NODE_MAP};
    int status = find_place(operand, WEIR_ROLE_SOURCE, job->call->flags.from, &source.where);

    if (status != EXIT_DONE)
        return status;
    const weir_option *path = weir_option_find(source.where.component->options, "path");
    if (job->source_count == 0 || path == NULL || path->kind != WEIR_OPTION_TEXTS ||
        job->sources[job->source_count - 1].where.component != source.where.component)
        job->sources[job->source_count++] = source;
    return locate(job, &job->sources[job->source_count - 1], operand);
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
            put_if_taken(job, &job->sources[i], "table", table);
    if (table == NULL && weir_node_get(&job->call->passed, "to_table") != NULL)
        return EXIT_DONE;
    if (table == NULL && (table = base_name_of(job->call->operands[0])) == NULL)
        return refuse_usage("give --table, since the input's name does not suggest one");
    put_if_taken(job, &job->target, "table", table);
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
        (status = locate(job, target, operand)) || (status = add_table(job)))
        return status;
    if (!put_if_taken(job, target, "mode", flags->mode != NULL ? flags->mode : usual_mode) &&
        flags->mode != NULL)
        return refuse_option(job, "mode");
    /* A target with batches of its own, as http has, is what the user means by the flag. */
    const weir_node *batch_size = weir_node_get(&job->call->own, "batch_size");
    if (batch_size != NULL)
        put_if_taken(job, target, "batch_size", batch_size->text);
    for (size_t i = 0; i < flags->key.count; i++)
        if (!put_if_taken(job, target, "key", flags->key.items[i].text))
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
         put_if_taken(job, &job->target, flag->key + (is_targets ? 3 : 0), flag->text)))
        return EXIT_DONE;
    return refuse_option(job, flag->key);
}

static int gather(load *job)
{
    const invocation *call = job->call;
    size_t input_count = call->operand_count - job->has_target;
    int status = EXIT_DONE;

    job->sources = allocate(input_count, sizeof *job->sources);
    job->target.options.kind = WEIR_NODE_MAP;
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

static int print_job(const weir_job *job, bool hid_secret)
{
    weir_buffer text = {0};
    weir_error error;

    if (hid_secret)
        weir_buffer_printf(
            &text, "# Secrets are left out. Set the environment variables in their place.\n");
    if (weir_job_print(job, &text, &error) == WEIR_OK)
        return deliver(&text, "-");
    weir_buffer_free(&text);
    return report_error(&error);
}

int run_or_print(const weir_node *document, const invocation *call, bool hid_secret)
{
    weir_job *job = weir_job_create();

    weir_job_add_document(job, document);
    int status = call->flags.print_job ? print_job(job, hid_secret) : run_job(job, call);
    weir_job_destroy(job);
    return status;
}

int load_command(const invocation *call)
{
    load gathered = {.call = call, .has_target = true};
    int status = gather(&gathered);

    if (status != EXIT_DONE)
        return status;
    weir_node document = make_document(&gathered);
    return run_or_print(&document, call, gathered.hid_secret);
}
