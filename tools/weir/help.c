/* `weir help`, and the manual pages, which say the same. */
#include "commands.h"
#include "completion.h"
#include "memory.h"
#include "page.h"
#include "schema.h"
#include "terminal.h"

#include <string.h>

static const char *describe_option(const weir_option *option)
{
    weir_buffer text = {0};

    weir_buffer_printf(&text, "%s", option->help != NULL ? option->help : "");
    for (size_t i = 0; option->choices != NULL && option->choices[i] != NULL; i++)
        weir_buffer_printf(&text, "%s%s", i == 0 ? "; one of " : ", ", option->choices[i]);
    if (option->initial != NULL)
        weir_buffer_printf(&text, " (default: %s)", option->initial);
    if (option->flags & WEIR_OPTION_REQUIRED)
        weir_buffer_printf(&text, " (required)");
    if (option->flags & WEIR_OPTION_MAIN)
        weir_buffer_printf(&text, " (may stand alone)");
    return take_text(&text);
}

static void add_flag(const weir_option *flag, void *out)
{
    /* The flags that are not here take numbers, or nothing. */
    static const char *const names[][2] = {
        {"set", "NAME=VALUE"}, {"stats", "FILE"},     {"trace", "FILE"},
        {"report", "FILE"},    {"rejects", "FILE"},   {"output", "FILE"},
        {"from", "FORMAT"},    {"to", "FORMAT"},      {"format", "FORMAT"},
        {"table", "NAME"},     {"mode", "MODE"},      {"incremental", "COLUMN"},
        {"overlap", "AMOUNT"}, {"key", "COLUMN,..."}, {"type", "COLUMN=TYPE[:FORMAT]"},
    };
    const char *value = flag->kind == WEIR_OPTION_TEXTS ? "N,..." : "N";
    const char *term = spell_flag(flag->name);

    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strcmp(flag->name, names[i][0]) == 0)
            value = names[i][1];
    page_item(out, flag->kind == WEIR_OPTION_FLAG ? term : format_text("%s %s", term, value),
              describe_option(flag));
}

static void add_table(page *out, const weir_option *table)
{
    static const char *const values[] = {
        [WEIR_OPTION_TEXT] = "TEXT",     [WEIR_OPTION_FLAG] = "true|false",
        [WEIR_OPTION_COUNT] = "N",       [WEIR_OPTION_NUMBER] = "N",
        [WEIR_OPTION_CHOICE] = "CHOICE", [WEIR_OPTION_TEXTS] = "[TEXT, ...]",
        [WEIR_OPTION_NODE] = "...",
    };

    for (const weir_option *option = table; option != NULL && option->name != NULL; option++)
        page_item(out, format_text("%s: %s", option->name, values[option->kind]),
                  describe_option(option));
}

static void add_keys(page *out, const char *heading, weir_keys keys)
{
    page_subheading(out, heading);
    add_table(out, weir_catalog_keys(keys));
}

static void add_command(page *out, const command *shown)
{
    page_subheading(out, format_text("weir %s %s", shown->name, shown->operands));
    page_paragraph(out, format_text("It %s. %s", shown->help, shown->details));
    if (!out->is_manual)
        page_subheading(out, "Flags:");
    each_own_flag(shown, add_flag, out);
    if (!out->is_manual && shown->tunes) {
        page_subheading(out, "In place of a job's keys:");
        each_tuning_flag(add_flag, out);
    }
}

static void add_job_keys(page *out)
{
    page_paragraph(out,
                   "A job file is YAML. Its documents run in order, and share parameters, "
                   "memory stores and statistics. ${name}, ${env:NAME} and ${job_dir} are "
                   "filled in everywhere but in Lua and SQL, which read params.name. An option "
                   "that may stand alone can be the component's whole value, as in csv: "
                   "orders.csv.");
    add_keys(out, "Keys of a document:", WEIR_KEYS_DOCUMENT);
    add_keys(out, "Beside a source's name:", WEIR_KEYS_SOURCE);
    add_keys(out, "Among any source's options:", WEIR_KEYS_READING);
    add_keys(out, "Beside a step's name:", WEIR_KEYS_STEP);
    add_keys(out, "Beside a target's name:", WEIR_KEYS_TARGET);
    add_keys(out, "Under rejects:", WEIR_KEYS_REJECTS);
    add_keys(out, "Under hooks:", WEIR_KEYS_HOOKS);
}

typedef struct listing {
    page *out;
    weir_role role;
} listing;

static const char *help_of(const weir_component *component)
{
    return component->help != NULL ? component->help : "";
}

static bool add_component(const weir_component *component, void *arg)
{
    const listing *list = arg;

    page_subheading(list->out, format_text("%s (%s): %s", component->name,
                                           weir_role_name(list->role), help_of(component)));
    add_table(list->out, component->options);
    return true;
}

static bool add_name(const weir_component *component, void *out)
{
    page_item(out, component->name, help_of(component));
    return true;
}

static void add_overview(page *out)
{
    static const char *const headings[] = {"Sources:", "Steps:", "Targets:"};

    page_subheading(out, "Usage: weir COMMAND ...");
    for (const command *shown = commands; shown->name != NULL; shown++)
        page_item(out, format_text("%s %s", shown->name, shown->operands), shown->help);
    page_item(out, "--version", "shows the version");
    for (weir_role role = WEIR_ROLE_SOURCE; role <= WEIR_ROLE_TARGET; role++) {
        page_subheading(out, headings[role]);
        weir_catalog_each(role, add_name, out);
        if (role == WEIR_ROLE_STEP)
            page_item(out, "steps", "a nested pipe");
    }
    page_paragraph(out, "`weir help NAME` shows the options of any of these, and `weir help job` "
                        "the keys of a job file.");
}

static bool offer_name(const weir_component *component, void *nearest)
{
    weir_nearest_offer(nearest, component->name);
    return true;
}

static int refuse_topic(const char *name, const weir_error *cause)
{
    weir_nearest nearest = {.wanted = name};

    /* A module that is missing or cannot be loaded has a better message than "unknown". */
    if (strncmp(cause->message, "unknown", strlen("unknown")) != 0)
        return report_error(cause);
    weir_nearest_offer(&nearest, "job");
    for (const command *known = commands; known->name != NULL; known++)
        weir_nearest_offer(&nearest, known->name);
    for (weir_role role = WEIR_ROLE_SOURCE; role <= WEIR_ROLE_TARGET; role++)
        weir_catalog_each(role, offer_name, &nearest);
    if (nearest.best == NULL)
        return refuse_usage("there is no help on \"%s\"; `weir help` lists the topics", name);
    return refuse_usage("there is no help on \"%s\"; the nearest is \"%s\"", name, nearest.best);
}

static int add_topic(page *out, const char *name)
{
    weir_error error = {0};

    /* `check` is both a command and a step. */
    if (find_command(name) != NULL)
        add_command(out, find_command(name));
    if (strcmp(name, "job") == 0)
        add_job_keys(out);
    if (strcmp(name, "steps") == 0)
        add_keys(out, "Beside a step's name:", WEIR_KEYS_STEP);
    for (weir_role role = WEIR_ROLE_SOURCE; role <= WEIR_ROLE_TARGET; role++) {
        const weir_component *component = NULL;
        if (weir_catalog_find(role, name, &component, &error) != WEIR_OK)
            continue;
        add_component(component, &(listing){out, role});
        if (role == WEIR_ROLE_SOURCE)
            add_table(out, weir_catalog_keys(WEIR_KEYS_READING));
        if (role == WEIR_ROLE_STEP)
            page_paragraph(out, "Beside its name go the keys that `weir help steps` lists.");
    }
    return out->text.size > 0 ? EXIT_DONE : refuse_topic(name, &error);
}

static void add_command_manual(page *out)
{
    page_title(out, "weir", 1, "load and transform records on every core");
    page_heading(out, "SYNOPSIS");
    for (const command *shown = commands; shown->name != NULL; shown++)
        page_paragraph(out, format_text("weir %s [FLAG]... %s", shown->name, shown->operands));
    page_paragraph(out, "weir --version");
    page_heading(out, "DESCRIPTION");
    page_paragraph(out,
                   "weir moves records from files and databases, through steps, into files and "
                   "databases. Data goes to standard output, and all else to standard error.");
    page_heading(out, "COMMANDS");
    for (const command *shown = commands; shown->name != NULL; shown++)
        add_command(out, shown);
    page_heading(out, "BATCH SIZE AND LIMITS");
    page_paragraph(out, "Every command but help takes these, in place of the job's keys.");
    each_tuning_flag(add_flag, out);
    page_heading(out, "EXAMPLES");
    page_item(out, "weir load orders.csv shop.db", "makes the table orders in a SQLite file");
    page_item(out, "weir load orders.csv shop.db --mode upsert --key id", "updates that table");
    page_item(out, "weir load shop.db - --to jsonl --query 'SELECT * FROM orders'", "prints it");
    page_item(out, "weir run job.yaml --set input=new.csv", "runs a job on another input");
    page_heading(out, "ENVIRONMENT");
    page_item(out, "NO_COLOR", "if it is not empty, messages have no colour");
    page_item(out, "TMPDIR", "the folder for temporary files");
    page_item(out, "WEIR_DEBUG", "1 or 2 logs more");
    page_item(out, "WEIR_MODULE_PATH", "more folders with modules, with colons between");
    page_heading(out, "EXIT STATUS");
    page_item(out, "0", "done");
    page_item(out, "1", "failed");
    page_item(out, "2", "wrong usage, or a mistake in the job file");
    page_item(out, "128 + N", "interrupted by signal N");
    page_heading(out, "SEE ALSO");
    page_paragraph(out, "weir-job(5)");
}

static void add_job_manual(page *out)
{
    static const char *const headings[] = {"SOURCES", "STEPS", "TARGETS"};

    page_title(out, "weir-job", 5, "job files for weir");
    page_heading(out, "DESCRIPTION");
    add_job_keys(out);
    for (weir_role role = WEIR_ROLE_SOURCE; role <= WEIR_ROLE_TARGET; role++) {
        page_heading(out, headings[role]);
        weir_catalog_each(role, add_component, &(listing){out, role});
    }
    page_heading(out, "SEE ALSO");
    page_paragraph(out, "weir(1)");
}

int help_command(const invocation *call)
{
    help_format format = (help_format)call->flags.format;
    page out = {.is_manual = format == HELP_MAN || format == HELP_JOB_MAN};
    int status = EXIT_DONE;

    if (call->operand_count > 0 && format != HELP_TEXT)
        return refuse_usage("only --format text takes a name");
    if (call->operand_count > 0)
        status = add_topic(&out, call->operands[0]);
    else if (format == HELP_TEXT)
        add_overview(&out);
    else if (format == HELP_MAN)
        add_command_manual(&out);
    else if (format == HELP_JOB_MAN)
        add_job_manual(&out);
    else if (format == HELP_BASH)
        write_bash_completion(&out.text);
    else if (format == HELP_ZSH)
        write_zsh_completion(&out.text);
    else
        write_schema(&out.text);
    return status == EXIT_DONE ? deliver(&out.text, call->flags.output) : status;
}
