/* Running a flow's records. A pass is one run of the engine, and most flows make one. Its phases
 * are its sources in turn: the job's own, and then each step that gives records at its end. */
#ifndef WEIR_FLOW_PHASES_H
#define WEIR_FLOW_PHASES_H

#include "build.h"

/** The targets are open. This begins them, and returns when all is written. */
weir_status weir__flow_run_passes(weir__flow *flow, weir_error *error);

/** Makes the pipeline for another pass. The last one is kept for its figures if `keeps_last`. */
weir_status weir__flow_prepare_pass(weir__flow *flow, const weir__pass *pass, bool keeps_last,
                                    weir_error *error);

/** Runs the sources through the pipeline that is prepared. */
weir_status weir__flow_run_pass(weir__flow *flow, weir_error *error);

/** After a survey that read the sources: begins the targets, and reads the sources again. */
weir_status weir__flow_reread(weir__flow *flow, weir_error *error);

/* guess.c */

/** For a flow whose sources can be read twice: tries to write it after a sample. Unless it sets
 *  `*is_done`, the targets are as if newly opened, and a whole survey must follow. */
weir_status weir__flow_guess(weir__flow *flow, bool *is_done, weir_error *error);

#endif
