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

    const char *from, *to, *table, *mode, *rejects, *max_rejects;
    weir_texts key, type;
    bool print_job;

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
    weir_node own;          /* a map of the command's own flags that were given */
    weir_node passed;       /* a map, perhaps with repeats, of those for a source or target */
    const char **overrides; /* as in weir_job_options */
    bool wants_help;
} invocation;

typedef struct command {
    const char *name, *operands, *help;
    const char *details; /* a paragraph */
    size_t least_operands, most_operands;
    const weir_option *tables[3]; /* those not needed are NULL */
    bool tunes;                   /* it takes a job's batch_size and limits as flags */
    bool passes;                  /* it takes the options of sources and targets as flags */
    int (*run)(const invocation *call);
} command;

/** Ends with a row of zeros. */
extern const command commands[];

const command *find_command(const char *name);

/** Visits a command's flags, without those that it passes on. */
void each_flag(const command *of, void (*visit)(const weir_option *flag, void *arg), void *arg);

/** Visits each option name of the sources and targets once, unless it is one of `load`'s own. */
void each_passed_flag(void (*visit)(const weir_option *flag, void *arg), void *arg);

/** Whether `load` hands an option of a source or target to it from a flag of that name. */
bool is_passed(const char *name);

/** "--dry-run" for "dry_run". */
const char *spell_flag(const char *name);

/** Reads what follows the command's name. Returns an exit status, and has said why if it is not 0.
 */
int read_arguments(invocation *call, char **arguments);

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
int run_command(const invocation *call);
int check_command(const invocation *call);
int graph_command(const invocation *call);
int bench_command(const invocation *call);
int help_command(const invocation *call);

/* run.c, for the commands that have a job. Each returns an exit status. */

int read_options(const invocation *call, weir_job_options *options);
int with_job_file(const invocation *call, int (*act)(const weir_job *job, const invocation *call));

/** Runs a job as the flags say, with a progress bar and a summary. */
int run_job(const weir_job *job, const invocation *call);

#endif
