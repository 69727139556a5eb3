/* The commands and their flags. A flag is a row of an option table, with - for each _ in its name.
 */
#ifndef WEIR_COMMAND_COMMANDS_H
#define WEIR_COMMAND_COMMANDS_H

#include <weir/job.h>

/** The flags of all commands. */
typedef struct flag_values {
    weir_texts set;
    uint64_t max_job_size;

    uint64_t threads, limit;
    bool quiet, dry_run, again, carry_on;
    const char *stats, *trace, *report;
    int log;

    const char *from, *to, *table, *mode, *rejects, *max_rejects;
    const char *overlap;
    weir_texts key, type, incremental;
    bool print_job;

    weir_texts tables, exclude;
    bool lowercase, verify;
    uint64_t connections;

    uint64_t rows;
    bool json;

    int format;
    const char *output;

    weir_texts thread_counts, batch_sizes;
    uint64_t repeat;
} flag_values;

/** A command line, read. */
typedef struct invocation {
    const struct command *command;
    const char **operands;
    size_t operand_count;
    flag_values flags;
    weir_node own;            /* a map of the command's own flags that were given */
    weir_node passed;         /* a map, perhaps with repeats, of those for a source or target */
    weir_job_options options; /* as the flags ask */
    weir_job *job;            /* for a command whose operand is one */
    bool wants_help;
} invocation;

typedef struct command {
    const char *name, *operands, *help;
    const char *details; /* a paragraph */
    size_t least_operands, most_operands;
    const weir_option *tables[3]; /* those not needed are NULL */
    bool reads_job;               /* its operand is a job file */
    bool tunes;                   /* it takes a job's batch_size and limits as flags */
    bool passes;                  /* it takes the options of sources and targets as flags */
    int (*run)(const invocation *call);
} command;

/** Ends with a row of zeros. */
extern const command commands[];

const command *find_command(const char *name);

typedef void flag_visitor(const weir_option *flag, void *arg);

/** Each visits some of a command's flags: those of its tables, the keys of a job that it may
 *  override, and both of these. */
void each_own_flag(const command *of, flag_visitor *visit, void *arg);
void each_tuning_flag(flag_visitor *visit, void *arg);
void each_flag(const command *of, flag_visitor *visit, void *arg);

/** Visits each option name of the sources, and for `load` of the targets, once, unless it is one of
 * `load`'s own. */
void each_passed_flag(const command *of, flag_visitor *visit, void *arg);

/** Whether `load` hands an option of a source or target to it from a flag of that name. */
bool is_passed(const char *name);

/** The first source or target that has an option of that name, or NULL. */
const weir_component *find_owner(weir_role role, const char *option);

/** "--dry-run" for "dry_run". */
const char *spell_flag(const char *name);

typedef enum help_format {
    HELP_TEXT,
    HELP_MAN,
    HELP_JOB_MAN,
    HELP_BASH,
    HELP_ZSH,
    HELP_SCHEMA
} help_format;

/* Each returns the exit status. */
int load_command(const invocation *call);
int copy_command(const invocation *call);
int peek_command(const invocation *call);
int run_command(const invocation *call);
int check_command(const invocation *call);
int graph_command(const invocation *call);
int bench_command(const invocation *call);
int help_command(const invocation *call);

/** Makes a document with no target, whose sources are all the operands with the flags for them.
 *  `*format` names the first. Returns an exit status. */
int describe_inputs(const invocation *call, weir_node *document, const char **format);

/** A node for what the user typed, which is never a parameter to be filled in. */
weir_node literal(const char *key, const char *text);

/** Adds such a node for each part of the text between commas. */
void add_items(weir_node *list, const char *text);

/** Runs a job of this one document, or prints it if the flags say so. Returns an exit status. */
int run_or_print(const weir_node *document, const invocation *call, bool hid_secret);

/** Runs a job as the flags say, with a progress bar and a summary, and returns the exit status. */
int run_job(const weir_job *job, const invocation *call);

#endif
