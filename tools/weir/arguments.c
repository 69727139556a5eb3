/* This is not getopt's work, since the flags of `load` depend on modules that should be loaded only
 * when a flag is found nowhere else. */
#include "arguments.h"

#include "memory.h"
#include "terminal.h"

#include <string.h>

typedef struct search {
    const char *name;
    const weir_option *found;
} search;

static void match_flag(const weir_option *flag, void *arg)
{
    search *wanted = arg;

    if (wanted->found == NULL && strcmp(flag->name, wanted->name) == 0)
        wanted->found = flag;
}

/* Any source's or target's option of that name, to know whether it takes a value. */
static const weir_option *find_passed(const char *name)
{
    const weir_option *common = weir_option_find(weir_catalog_keys(WEIR_KEYS_READING), name);
    const weir_component *owner = NULL;

    if (strncmp(name, "to_", 3) == 0)
        name += 3;
    else if (!is_passed(name))
        return NULL;
    else if (common != NULL)
        return common;
    else
        owner = find_owner(WEIR_ROLE_SOURCE, name);
    if (owner == NULL)
        owner = find_owner(WEIR_ROLE_TARGET, name);
    return owner != NULL ? weir_option_find(owner->options, name) : NULL;
}

static const weir_option *find_flag(const command *of, const char *name, bool *passed)
{
    search wanted = {name, NULL};

    each_flag(of, match_flag, &wanted);
    *passed = wanted.found == NULL && of->passes;
    return *passed ? find_passed(name) : wanted.found;
}

static void offer_flag(const weir_option *flag, void *nearest)
{
    weir_nearest_offer(nearest, flag->name);
}

static int refuse_flag(const command *of, const char *name)
{
    /* What other tools call the flags of `load`. */
    static const char *const habits[][2] = {
        {"force", "give --mode replace"},
        {"overwrite", "give --mode replace"},
        {"replace", "give --mode replace"},
        {"append", "give --mode append"},
        {"upsert", "give --mode upsert"},
        {"sep", "give --delimiter"},
        {"separator", "give --delimiter"},
        {"input", "the inputs come first, with no flag"},
        {"output", "the target comes last, with no flag"},
    };
    weir_nearest nearest = {.wanted = name};

    for (size_t i = 0; of->run == load_command && i < sizeof habits / sizeof *habits; i++)
        if (strcmp(name, habits[i][0]) == 0)
            return refuse_usage("%s has no flag %s; %s", of->name, spell_flag(name), habits[i][1]);
    each_flag(of, offer_flag, &nearest);
    if (of->passes)
        each_passed_flag(of, offer_flag, &nearest);
    if (nearest.best == NULL)
        return refuse_usage("%s has no flag %s; `weir help %s` lists them", of->name,
                            spell_flag(name), of->name);
    return refuse_usage("%s has no flag %s; the nearest is %s", of->name, spell_flag(name),
                        spell_flag(nearest.best));
}

/* A flag that is given again adds to a list, or else replaces the earlier one. */
static void add_own(invocation *call, const weir_option *flag, weir_node given)
{
    weir_node *entry = (weir_node *)weir_node_get(&call->own, given.key);

    if (entry == NULL)
        entry = add_node(&call->own, (weir_node){WEIR_NODE_LIST, .key = given.key});
    if (flag->kind == WEIR_OPTION_TEXTS)
        add_node(entry, (weir_node){.text = given.text, .quoted = true});
    else
        *entry = given;
}

/* Takes `--name`, `--no-name`, `--name=value` or `--name value`, and moves past it. */
static int take_flag(invocation *call, const char *word, char ***rest)
{
    size_t size = strcspn(word, "=");
    const char *name = replace_all(format_text("%.*s", (int)size, word), "-", "_");
    const char *value = word[size] == '=' ? word + size + 1 : NULL;
    bool passed;
    const weir_option *flag = find_flag(call->command, name, &passed);

    if (flag == NULL && value == NULL && strncmp(name, "no_", 3) == 0 &&
        (flag = find_flag(call->command, name + 3, &passed)) != NULL) {
        if (flag->kind != WEIR_OPTION_FLAG)
            return refuse_flag(call->command, name);
        name += 3;
        value = "false";
    }
    if (flag == NULL)
        return refuse_flag(call->command, name);
    if (value == NULL && flag->kind == WEIR_OPTION_FLAG)
        value = "true";
    if (value == NULL && **rest == NULL)
        return refuse_usage("%s needs a value: %s", spell_flag(name), flag->help);

    weir_node given = {.key = name, .text = value != NULL ? value : *(*rest)++, .quoted = true};
    if (passed)
        add_node(&call->passed, given);
    else
        add_own(call, flag, given);
    return EXIT_DONE;
}

static int take_short_flag(invocation *call, const char *word, char ***rest)
{
    if (strcmp(word, "-q") == 0)
        return take_flag(call, "quiet", rest);
    if (word[1] == 'j')
        return take_flag(call, word[2] == '\0' ? "threads" : format_text("threads=%s", word + 2),
                         rest);
    return refuse_usage("%s has no flag %.2s; `weir help %s` lists them", call->command->name, word,
                        call->command->name);
}

typedef struct reading {
    invocation *call;
    const char **overrides;
    size_t override_count;
    int status;
} reading;

static void read_flag(const weir_option *flag, void *arg)
{
    reading *in = arg;
    const weir_node *given = weir_node_get(&in->call->own, flag->name);
    weir_node map = {WEIR_NODE_MAP, .items = given, .count = given != NULL};
    weir_option table[] = {*flag, {0}};
    bool overrides = flag->flags & WEIR_OPTION_TUNING;
    uint64_t unused;
    weir_error error;

    /* An override is read here only to be refused in the words of a flag. */
    if (overrides)
        table[0].offset = 0;
    if (in->status == EXIT_DONE &&
        weir_options_read(table, &map, overrides ? (void *)&unused : &in->call->flags, &error))
        in->status =
            refuse_usage("%s%s", spell_flag(flag->name), error.message + strlen(flag->name));
    if (overrides && given != NULL) {
        in->overrides[in->override_count++] = flag->name;
        in->overrides[in->override_count++] = given->text;
    }
}

static void log_line(const weir_instance *from, weir_log_level level, const char *message,
                     void *arg)
{
    (void)from;
    (void)level;
    (void)arg;
    say(TONE_PLAIN, "%s", message);
}

static int read_options(invocation *call, const char **overrides)
{
    const flag_values *flags = &call->flags;
    const char **params = allocate(2 * flags->set.count + 1, sizeof *params);

    for (size_t i = 0; i < flags->set.count; i++) {
        const char *setting = flags->set.items[i].text, *equals = strchr(setting, '=');
        if (equals == NULL || equals == setting)
            return refuse_usage("--set takes NAME=VALUE");
        params[2 * i] = format_text("%.*s", (int)(equals - setting), setting);
        params[2 * i + 1] = equals + 1;
    }
    if (flags->threads > WEIR_MAX_THREADS ||
        (flags->threads == 0 && flags->thread_counts.count == 0 &&
         weir_node_get(&call->own, "threads") != NULL))
        return refuse_usage("--threads must be from 1 to %d", WEIR_MAX_THREADS);
    call->options = (weir_job_options){
        .threads = (int)flags->threads,
        .params = params,
        .overrides = overrides,
        .dry_run = flags->dry_run,
        .preview = true,
        .limited = weir_node_get(&call->own, "limit") != NULL,
        .limit = flags->limit,
        .again = flags->again,
        .carry_on = flags->carry_on,
        .stats_path = flags->stats,
        .trace_path = flags->trace,
        .report_path = flags->report,
        .logger = log_line,
    };
    return EXIT_DONE;
}

static int check_operands(const invocation *call)
{
    const command *of = call->command;

    if (call->operand_count >= of->least_operands && call->operand_count <= of->most_operands)
        return EXIT_DONE;
    if (of->reads_job && call->operand_count > 1 && strchr(call->operands[1], '=') != NULL)
        return refuse_usage("%s takes one job file; a parameter is given as --set NAME=VALUE",
                            of->name);
    return refuse_usage("usage: weir %s %s; `weir help %s` says more", of->name, of->operands,
                        of->name);
}

/* This is looked for first, so that a mistake in any other flag is reported in JSON too. */
static bool asks_for_json_log(char **arguments)
{
    bool asks = false;

    for (char **word = arguments; *word != NULL && strcmp(*word, "--") != 0; word++) {
        if (strcmp(*word, "--log") == 0 && word[1] != NULL)
            asks = strcasecmp(word[1], "json") == 0;
        else if (strncmp(*word, "--log=", strlen("--log=")) == 0)
            asks = strcasecmp(*word, "--log=json") == 0;
    }
    return asks;
}

int read_arguments(invocation *call, char **arguments)
{
    size_t count = 0;
    bool flags_ended = false;
    int status = EXIT_DONE;

    if (asks_for_json_log(arguments))
        use_json_log();
    while (arguments[count] != NULL)
        count++;
    call->operands = allocate(count, sizeof *call->operands);
    call->own.kind = call->passed.kind = WEIR_NODE_MAP;

    while (status == EXIT_DONE && *arguments != NULL) {
        const char *word = *arguments++;
        if (flags_ended || word[0] != '-' || word[1] == '\0')
            call->operands[call->operand_count++] = word;
        else if (strcmp(word, "--") == 0)
            flags_ended = true;
        else if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0)
            call->wants_help = true;
        else if (word[1] == '-')
            status = take_flag(call, word + 2, &arguments);
        else
            status = take_short_flag(call, word, &arguments);
    }
    if (status != EXIT_DONE || call->wants_help)
        return status;

    reading in = {call, .overrides = allocate(2 * count + 1, sizeof *in.overrides)};
    each_flag(call->command, read_flag, &in);
    if ((status = in.status) || (status = check_operands(call)))
        return status;
    return read_options(call, in.overrides);
}
