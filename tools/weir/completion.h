/* Completion scripts, made from the tables of commands and options. */
#ifndef WEIR_COMMAND_COMPLETION_H
#define WEIR_COMMAND_COMPLETION_H

#include <weir/buffer.h>

void write_bash_completion(weir_buffer *out);
void write_zsh_completion(weir_buffer *out);

#endif
