#include "page.h"

#include "commands.h"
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

static const char *value_name(const weir_option *option, bool as_flag)
{
    switch (option->kind) {
    case WEIR_OPTION_FLAG:
        return as_flag ? "" : " true|false";
    case WEIR_OPTION_COUNT:
    case WEIR_OPTION_NUMBER:
        return " N";
    case WEIR_OPTION_CHOICE:
        return " CHOICE";
    case WEIR_OPTION_TEXTS:
        return as_flag ? " TEXT" : " [TEXT, ...]";
    case WEIR_OPTION_NODE:
        return " ...";
    case WEIR_OPTION_TEXT:
        break;
    }
    return " TEXT";
}

void page_option(page *out, const weir_option *option, bool as_flag)
{
    const char *name = as_flag ? spell_flag(option->name) : format_text("%s:", option->name);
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
    page_item(out, format_text("%s%s", name, value_name(option, as_flag)), take_text(&text));
}
