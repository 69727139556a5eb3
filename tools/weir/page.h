/* A page of help, laid out for a terminal or as a manual page. */
#ifndef WEIR_COMMAND_PAGE_H
#define WEIR_COMMAND_PAGE_H

#include <weir/job.h>

typedef struct page {
    weir_buffer text;
    bool is_manual;
} page;

/** Starts a manual page. */
void page_title(page *out, const char *name, int section, const char *summary);

/** A main heading is left out on a terminal, where each page has one topic. */
void page_heading(page *out, const char *text);
void page_subheading(page *out, const char *text);
void page_paragraph(page *out, const char *text);
void page_item(page *out, const char *term, const char *text);

/** An option as a flag, or as a job's key, with its choices and default. */
void page_option(page *out, const weir_option *option, bool as_flag);

/* The other things that are made from the tables. */

void write_bash_completion(weir_buffer *out);
void write_zsh_completion(weir_buffer *out);
void write_schema(weir_buffer *out);

#endif
