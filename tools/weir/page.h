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

#endif
