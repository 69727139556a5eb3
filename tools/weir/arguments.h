/* Reading a command line. */
#ifndef WEIR_COMMAND_ARGUMENTS_H
#define WEIR_COMMAND_ARGUMENTS_H

#include "commands.h"

/** Reads what follows the command's name. Returns an exit status, and has said why if it is not 0.
 */
int read_arguments(invocation *call, char **arguments);

#endif
