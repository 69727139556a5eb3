#include "page.h"

#include "memory.h"

#include <string.h>

enum { WIDTH = 80, TERM_WIDTH = 26 };

/* Keeps roff from taking text for its own, or changing what a reader would paste into a shell. */
static const char *for_roff(const char *text)
{
    static const char *const changes[][2] = {
        {"\\", "\\e"},  {"-", "\\-"},   {"'", "\\(aq"},  {"`", "\\(ga"},
        {"^", "\\(ha"}, {"~", "\\(ti"}, {"\"", "\\(dq"}, {"\n", " "},
    };

    for (size_t i = 0; i < sizeof changes / sizeof *changes; i++)
        text = replace_all(text, changes[i][0], changes[i][1]);
    return format_text("%s%s", text[0] == '.' ? "\\&" : "", text);
}

static void wrap(page *out, const char *text, size_t indent)
{
    for (size_t column = indent; *text != '\0'; text += strspn(text, " ")) {
        size_t size = strcspn(text, " ");
        if (column > indent && column + 1 + size > WIDTH) {
            weir_buffer_printf(&out->text, "\n%*s", (int)indent, "");
            column = indent;
        }
        weir_buffer_printf(&out->text, "%s%.*s", column > indent ? " " : "", (int)size, text);
        column += size + (column > indent);
        text += size;
    }
    weir_buffer_printf(&out->text, "\n");
}

void page_title(page *out, const char *name, int section, const char *summary)
{
    weir_buffer_printf(&out->text, ".TH %s %d \"\" \"weir %s\"\n.nh\n.ad l\n.SH NAME\n%s \\- %s\n",
                       name, section, WEIR_BUILD_VERSION, name, summary);
}

void page_heading(page *out, const char *text)
{
    if (out->is_manual)
        weir_buffer_printf(&out->text, ".SH %s\n", text);
}

void page_subheading(page *out, const char *text)
{
    if (out->is_manual)
        weir_buffer_printf(&out->text, ".SS \"%s\"\n", for_roff(text));
    else
        weir_buffer_printf(&out->text, "%s%s\n", out->text.size > 0 ? "\n" : "", text);
}

void page_paragraph(page *out, const char *text)
{
    if (out->is_manual) {
        weir_buffer_printf(&out->text, ".PP\n%s\n", for_roff(text));
        return;
    }
    weir_buffer_printf(&out->text, "%s", out->text.size > 0 ? "\n" : "");
    wrap(out, text, 0);
}

void page_item(page *out, const char *term, const char *text)
{
    if (out->is_manual) {
        weir_buffer_printf(&out->text, ".TP\n\\fB%s\\fR\n%s\n", for_roff(term), for_roff(text));
        return;
    }
    if (strlen(term) + 4 > TERM_WIDTH)
        weir_buffer_printf(&out->text, "  %s\n%*s", term, TERM_WIDTH, "");
    else
        weir_buffer_printf(&out->text, "  %-*s", TERM_WIDTH - 2, term);
    wrap(out, text, TERM_WIDTH);
}
