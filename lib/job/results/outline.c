#include "outline.h"

#include <string.h>
#include <weir/reader.h>

enum { LINE_SIZE = WEIR__BOX_LINE - sizeof "..." };

/* Makes text fit for one line of a drawing. */
static void set_line(char line[WEIR__BOX_LINE], const char *text)
{
    weir_buffer hidden = {0};
    size_t size = 0;

    weir_hide_passwords(text, "***", &hidden);
    const char *at = hidden.failed ? "" : hidden.data;
    for (; *at != '\0' && size < LINE_SIZE; at++) {
        bool control = (unsigned char)*at <= ' ' || *at == '\x7f';
        if (*at == '\xc2' && ((unsigned char)at[1] & 0xe0) == 0x80) {
            control = true;
            at++;
        }
        if (!control)
            line[size++] = *at;
        else if (size > 0 && line[size - 1] != ' ')
            line[size++] = ' ';
    }
    size_t whole = weir_text_valid_prefix(line, size);
    bool cut = *at != '\0' || whole < size;
    whole -= whole > 0 && line[whole - 1] == ' ';
    memcpy(line + whole, cut ? "..." : "\0\0\0", 4);
    weir_buffer_free(&hidden);
}

/* A list shows its texts, and a map its keys. */
static void add_value(weir_buffer *out, const weir_node *node)
{
    if (node->kind == WEIR_NODE_TEXT)
        weir_path_show(node->text, out);
    for (size_t i = 0; i < node->count && out->size <= LINE_SIZE; i++) {
        const weir_node *item = &node->items[i];
        weir_buffer_printf(out, "%s", i > 0 ? ", " : "");
        if (item->key != NULL)
            weir_buffer_printf(out, "%s", item->key);
        else
            add_value(out, item);
    }
}

/* Shows the options that say the most: the main one, and those that name something. */
static void describe(const weir_component *about, const weir__use *use, weir__box *box)
{
    static const char *const telling[] = {"table", "name", "from", "key", NULL};
    weir_buffer out = {0};

    for (const weir_option *option = about->options; option != NULL && option->name != NULL;
         option++) {
        const weir_node *value = weir__use_option(use, about, option);
        bool main = (option->flags & WEIR_OPTION_MAIN) || strcmp(option->name, "path") == 0;
        bool tells = main;
        for (size_t i = 0; telling[i] != NULL; i++)
            tells |= strcmp(option->name, telling[i]) == 0;
        if (value == NULL || !tells || (option->flags & WEIR_OPTION_SECRET))
            continue;
        weir_buffer_printf(&out, "%s%s%s", out.size > 0 ? ", " : "", main ? "" : option->name,
                           main ? "" : " ");
        add_value(&out, value);
    }
    set_line(box->detail, out.size > 0 && !out.failed ? out.data : "");
    weir_buffer_free(&out);
}

static void fill(weir__box *box, const weir_component *about, const weir__use *use,
                 const weir__condition *allow)
{
    weir_error title;

    if (about == NULL || strcmp(about->name, use->label) == 0)
        weir_error_set(&title, WEIR_OK, "%s", use->label);
    else
        weir_error_set(&title, WEIR_OK, "%s (%s)", use->label, about->name);
    set_line(box->title, title.message);
    if (about != NULL)
        describe(about, use, box);
    if (allow != NULL && allow->test != NULL)
        set_line(box->allow, ((const weir__test *)allow->arg)->code.text);
}

void weir__box_of_source(const weir__source_plan *source, weir__box *box)
{
    *box = (weir__box){.role = WEIR_ROLE_SOURCE};
    fill(box, &source->type->about, &source->use, NULL);
}

void weir__box_of_step(const weir__step_plan *step, weir__box *box)
{
    *box = (weir__box){WEIR_ROLE_STEP, step->type == NULL, step->disabled, .steps = step->steps,
                       .step_count = step->step_count};
    fill(box, step->type != NULL ? &step->type->about : NULL, &step->use, &step->allow);
}

void weir__box_of_target(const weir__target_plan *target, weir__box *box)
{
    *box = (weir__box){WEIR_ROLE_TARGET, .steps = target->steps, .step_count = target->step_count};
    fill(box, &target->type->about, &target->use, &target->allow);
}

void weir__escape_numerically(weir_buffer *out, const char *text, const char *special,
                              const char *before)
{
    for (; *text != '\0'; text++) {
        if (strchr(special, *text) != NULL)
            weir_buffer_printf(out, "%s%d;", before, *text);
        else
            weir_buffer_append(out, text, 1);
    }
}
