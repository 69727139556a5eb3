/* Reading a command line. It is not getopt's work, since the flags of `load` depend on modules that
 * should be loaded only when a flag is found nowhere else. */
#include "commands.h"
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

static bool lacks_option(const weir_component *component, void *arg)
{
    search *wanted = arg;

    wanted->found = weir_option_find(component->options, wanted->name);
    return wanted->found == NULL;
}

/* Any source's or target's option of that name, to know whether it takes a value. */
static const weir_option *find_passed(const char *name)
{
    search wanted = {name, weir_option_find(weir_catalog_keys(WEIR_KEYS_READING), name)};

    if (strncmp(name, "to_", 3) == 0)
        wanted.name += 3;
    else if (!is_passed(name))
        return NULL;
    else if (wanted.found == NULL)
        weir_catalog_each(WEIR_ROLE_SOURCE, lacks_option, &wanted);
    if (wanted.found == NULL)
        weir_catalog_each(WEIR_ROLE_TARGET, lacks_option, &wanted);
    return wanted.found;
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
    weir_nearest nearest = {.wanted = name};

    each_flag(of, offer_flag, &nearest);
    if (of->passes)
        each_passed_flag(offer_flag, &nearest);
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
        in->call->overrides[in->override_count++] = flag->name;
        in->call->overrides[in->override_count++] = given->text;
    }
}

static int check_operands(const invocation *call)
{
    const command *of = call->command;

    if (call->operand_count >= of->least_operands && call->operand_count <= of->most_operands)
        return EXIT_DONE;
    return refuse_usage("usage: weir %s %s; `weir help %s` says more", of->name, of->operands,
                        of->name);
}

int read_arguments(invocation *call, char **arguments)
{
    size_t count = 0;
    bool flags_ended = false;
    int status = EXIT_DONE;

    while (arguments[count] != NULL)
        count++;
    call->operands = allocate(count, sizeof *call->operands);
    call->overrides = allocate(2 * count + 1, sizeof *call->overrides);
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

    reading in = {.call = call};
    each_flag(call->command, read_flag, &in);
    return in.status != EXIT_DONE ? in.status : check_operands(call);
}
