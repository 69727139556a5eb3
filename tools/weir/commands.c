#include "commands.h"

#include "memory.h"

#include <string.h>

#define NAMED_FLAG(flag_name, field, option_kind, ...)              \
    {                                                               \
        .name = (flag_name), .kind = WEIR_OPTION_##option_kind,     \
        .offset = offsetof(flag_values, field), .help = __VA_ARGS__ \
    }
#define FLAG(field, ...) NAMED_FLAG(#field, field, __VA_ARGS__)

static const weir_option job_flags[] = {
    FLAG(set, TEXTS, "sets a parameter; may be repeated"),
    FLAG(max_job_size, COUNT, "the largest job file, counting aliases in full", .initial = "16MiB"),
    {0},
};

static const char *const log_formats[] = {"text", "json", NULL};

static const weir_option run_flags[] = {
    FLAG(threads, COUNT, "threads that work on records (also -j); by default, one for each CPU"),
    FLAG(quiet, FLAG, "shows no summary or progress bar (also -q)"),
    FLAG(log, CHOICE, "json makes each message a line of JSON with its time", .initial = "text",
         .choices = log_formats),
    FLAG(limit, COUNT, "reads only this many records"),
    FLAG(dry_run, FLAG,
         "runs the records and changes nothing; shows the table that would be made, or checks the "
         "one that is there"),
    FLAG(stats, TEXT,
         "writes counts, counters, lists and each segment's figures to this JSON file"),
    FLAG(trace, TEXT, "writes a trace for Perfetto to this file"),
    FLAG(report, TEXT, "writes a report to this HTML file"),
    FLAG(again, FLAG, "loads from the top, whatever progress the database has recorded"),
    NAMED_FLAG("continue", carry_on, FLAG,
               "goes on after what is committed, where a rerun has stopped to ask"),
    {0},
};

/* The flag is text, since each target takes only some of these, and a module's may take others. */
static const char *const modes[] = {"create", "append", "replace", "upsert", NULL};

#define FROM_FLAG \
    FLAG(from, TEXT, "the format of the inputs; by default, from the extension, else csv")
#define TYPE_FLAG                                                                            \
    FLAG(type, TEXTS,                                                                        \
         "makes a column text, integer, decimal, float, boolean, date or timestamp; may be " \
         "repeated")

static const weir_option load_flags[] = {
    FROM_FLAG,
    FLAG(to, TEXT, "the format of the target; by default, from the extension"),
    FLAG(table, TEXT,
         "the table to read or to load; a file is loaded under its base name by default, and "
         "--to-table gives the target's another name"),
    FLAG(mode, TEXT,
         "what to do about a file or rows that are there; by default create, which refuses them",
         .choices = modes),
    FLAG(key, TEXTS,
         "the columns that identify a row, for --mode upsert, or for a new table's primary key"),
    FLAG(incremental, TEXTS,
         "reads only the rows of a database that are new by this column; with --key they are "
         "upserted"),
    FLAG(overlap, TEXT,
         "how far before its cursor --incremental looks for late rows; by default 1h, or 1000 for "
         "numbers"),
    TYPE_FLAG,
    FLAG(rejects, TEXT, "sets bad records aside in this file, and goes on; a .csv gets the rows"),
    FLAG(max_rejects, TEXT, "fails if more records than this are rejected"),
    FLAG(print_job, FLAG, "prints the job file that this command stands for, and runs nothing"),
    {0},
};

static const weir_option copy_flags[] = {
    FLAG(tables, TEXTS, "the tables to copy, by name or by a pattern, as in orders,'log_*'"),
    FLAG(exclude, TEXTS, "tables to leave out, likewise"),
    FLAG(mode, TEXT,
         "what to do about a table that holds rows; by default create, which refuses it",
         .choices = modes),
    FLAG(lowercase, FLAG, "puts the names of schemas, tables, columns and keys in lower case"),
    FLAG(verify, FLAG, "compares every value in both databases before the copy is kept"),
    FLAG(connections, COUNT, "the most connections to each server", .initial = "4"),
    FLAG(threads, COUNT, "threads that move rows (also -j); by default, one for each CPU"),
    FLAG(quiet, FLAG, "shows no summary or progress bar (also -q)"),
    FLAG(log, CHOICE, "json makes each message a line of JSON with its time", .initial = "text",
         .choices = log_formats),
    FLAG(dry_run, FLAG,
         "changes nothing; shows the tables that would be made, and what is left out"),
    FLAG(stats, TEXT, "writes the counts and the summary's notes to this JSON file"),
    FLAG(print_job, FLAG, "prints the job file that this command stands for, and runs nothing"),
    {0},
};

static const weir_option peek_flags[] = {
    FLAG(json, FLAG, "prints JSON in place of tables"),
    FLAG(rows, COUNT, "how many records to show", .initial = "5"),
    FLAG(limit, COUNT, "reads only this many records"),
    FLAG(table, TEXT, "the table to read, if the input is a database"),
    FROM_FLAG,
    TYPE_FLAG,
    FLAG(threads, COUNT, "threads that work on records (also -j); by default, one for each CPU"),
    {0},
};

static const char *const drawings[] = {
    [WEIR_DRAW_TEXT] = "text", [WEIR_DRAW_DOT] = "dot", [WEIR_DRAW_MERMAID] = "mermaid", NULL};

static const weir_option graph_flags[] = {
    FLAG(format, CHOICE, "the kind of drawing", .initial = "text", .choices = drawings),
    {0},
};

static const weir_option bench_flags[] = {
    NAMED_FLAG("threads", thread_counts, TEXTS,
               "thread counts to try, as 1,2,4; by default, powers of two up to every CPU"),
    FLAG(batch_sizes, TEXTS, "batch sizes to try", .initial = "16,200,1000,4096"),
    FLAG(repeat, COUNT, "runs of each setting, of which the median counts", .initial = "3"),
    FLAG(limit, COUNT, "reads only this many records"),
    {0},
};

static const char *const help_formats[] = {[HELP_TEXT] = "text",
                                           [HELP_MAN] = "man",
                                           [HELP_JOB_MAN] = "job-man",
                                           [HELP_BASH] = "bash",
                                           [HELP_ZSH] = "zsh",
                                           [HELP_SCHEMA] = "schema",
                                           NULL};

static const weir_option help_flags[] = {
    FLAG(format, CHOICE,
         "text, a manual page, a shell's completion, or the JSON Schema of job files",
         .initial = "text", .choices = help_formats),
    FLAG(output, TEXT, "the file to write", .initial = "-"),
    {0},
};

#define FOR_A_JOB .least_operands = 1, .most_operands = 1, .reads_job = true, .tunes = true

const command commands[] = {
    {"load", "INPUT... TARGET", "loads files or a table into a file or a table",
     "An INPUT is a file, a glob, an https:// URL, a.zip/*.csv or - for standard input, and may be "
     "gzip, zstd, bzip2 or xz. It may also be a database, with --table or --query. TARGET is a "
     "file (.db, .sqlite, .csv, .tsv, .jsonl, .json, .xml, .xlsx, .parquet), a postgresql://, "
     "mariadb://, mysql:// or http:// URL, or - with --to. Nothing is overwritten or added to "
     "unless --mode says so. Each "
     "option of the source or the target is a flag too, such as --encoding or --commit-every, and "
     "`weir help csv` lists those of csv. Where both have it, --delimiter is the source's and "
     "--to-delimiter the target's.",
     .least_operands = 2, .most_operands = SIZE_MAX, .tables = {load_flags, run_flags},
     .tunes = true, .passes = true, .run = load_command},
    {"copy", "SOURCE TARGET", "copies the tables of one database into another",
     "Each is a SQLite file, or a postgresql://, mariadb:// or mysql:// URL. The copy is of one "
     "moment, has the columns, keys, indexes and sequences, and is kept whole or not at all. The "
     "summary lists what was not carried, such as views and triggers. A table that already holds "
     "rows is refused unless --mode says what to do.",
     .least_operands = 2, .most_operands = 2, .tables = {copy_flags}, .run = copy_command},
    {"peek", "INPUT...", "shows how an input is read: its columns, their types and a few records",
     "It reads all of the input and writes nothing. An INPUT is as for `weir load`, and each "
     "option of its source is a flag too. Where an option would make text a number or a date, the "
     "flags are shown.",
     .least_operands = 1, .most_operands = SIZE_MAX, .tables = {peek_flags}, .tunes = true,
     .passes = true, .run = peek_command},
    {"run", "JOB", "runs a job file",
     "The whole job is checked before any output is touched. The files that it names are replaced. "
     "JOB may be - for standard input.",
     FOR_A_JOB, .tables = {job_flags, run_flags}, .run = run_command},
    {"check", "JOB", "checks a job file, and connects to nothing and writes nothing",
     "That covers keys, types, scripts, SQL markers and routes, and the columns of the input files "
     "that are there.",
     FOR_A_JOB, .tables = {job_flags}, .run = check_command},
    {"graph", "JOB", "draws a job's pipeline", "The drawing goes to standard output.", FOR_A_JOB,
     .tables = {graph_flags, job_flags}, .run = graph_command},
    {"bench", "JOB", "finds the fastest batch size and thread count for a job",
     "It times dry runs, so no target is opened and the time to write is left out.", FOR_A_JOB,
     .tables = {bench_flags, job_flags}, .run = bench_command},
    {"help", "[NAME]", "lists the sources, steps and targets, or shows one's options",
     "NAME is a command, a source, a step, a target, or job for the keys of a job file.",
     .most_operands = 1, .tables = {help_flags}, .run = help_command},
    {0},
};

const command *find_command(const char *name)
{
    for (const command *known = commands; known->name != NULL; known++)
        if (strcmp(known->name, name) == 0)
            return known;
    return NULL;
}

void each_own_flag(const command *of, flag_visitor *visit, void *arg)
{
    for (const weir_option *const *table = of->tables; *table != NULL; table++)
        for (const weir_option *flag = *table; flag->name != NULL; flag++)
            visit(flag, arg);
}

void each_tuning_flag(flag_visitor *visit, void *arg)
{
    for (const weir_option *key = weir_catalog_keys(WEIR_KEYS_DOCUMENT); key->name != NULL; key++)
        if (key->flags & WEIR_OPTION_TUNING)
            visit(key, arg);
}

void each_flag(const command *of, flag_visitor *visit, void *arg)
{
    each_own_flag(of, visit, arg);
    if (of->tunes)
        each_tuning_flag(visit, arg);
}

bool is_passed(const char *name)
{
    return strcmp(name, "path") != 0 && strcmp(name, "url") != 0 && strcmp(name, "types") != 0 &&
           weir_option_find(load_flags, name) == NULL &&
           weir_option_find(run_flags, name) == NULL &&
           weir_option_find(weir_catalog_keys(WEIR_KEYS_DOCUMENT), name) == NULL;
}

typedef struct search {
    const char *option;
    const weir_component *owner;
} search;

static bool lacks_option(const weir_component *component, void *arg)
{
    search *wanted = arg;

    if (weir_option_find(component->options, wanted->option) != NULL)
        wanted->owner = component;
    return wanted->owner == NULL;
}

const weir_component *find_owner(weir_role role, const char *option)
{
    search wanted = {option, NULL};

    weir_catalog_each(role, lacks_option, &wanted);
    return wanted.owner;
}

typedef struct passing {
    flag_visitor *visit;
    void *arg;
    weir_node seen;
} passing;

static void pass_table(const weir_option *table, passing *walk)
{
    for (const weir_option *option = table; option != NULL && option->name != NULL; option++) {
        if (!is_passed(option->name) || weir_node_get(&walk->seen, option->name) != NULL)
            continue;
        add_node(&walk->seen, (weir_node){.key = option->name});
        walk->visit(option, walk->arg);
    }
}

static bool pass_component(const weir_component *component, void *walk)
{
    if (weir_option_find(component->options, "path") != NULL ||
        weir_option_find(component->options, "url") != NULL)
        pass_table(component->options, walk);
    return true;
}

void each_passed_flag(const command *of, flag_visitor *visit, void *arg)
{
    passing walk = {visit, arg, {.kind = WEIR_NODE_MAP}};

    pass_table(weir_catalog_keys(WEIR_KEYS_READING), &walk);
    weir_catalog_each(WEIR_ROLE_SOURCE, pass_component, &walk);
    if (of->run == load_command)
        weir_catalog_each(WEIR_ROLE_TARGET, pass_component, &walk);
}

const char *spell_flag(const char *name)
{
    return format_text("--%s", replace_all(name, "_", "-"));
}
