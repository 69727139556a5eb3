/* Drawing a job as text, DOT or Mermaid. */
#include "outline.h"
#include "writers.h"

#include <string.h>

static void text_line(weir_buffer *out, const weir__box *box, int depth, const char *kind)
{
    weir_buffer_printf(out, "%*s%s%s%s%s", 2 * depth, "", kind, box->title,
                       box->detail[0] != '\0' ? ": " : "", box->detail);
    if (box->allow[0] != '\0')
        weir_buffer_printf(out, "  [if %s]", box->allow);
    weir_buffer_printf(out, "%s\n", box->disabled ? "  [disabled]" : "");
}

static void text_steps(weir_buffer *out, const weir__step_plan *steps, size_t count, int depth)
{
    for (size_t i = 0; i < count; i++) {
        weir__box box;
        weir__box_of_step(&steps[i], &box);
        text_line(out, &box, depth, "- ");
        text_steps(out, box.steps, box.step_count, depth + 1);
    }
}

static void text_document(weir_buffer *out, const weir__flow_plan *flow)
{
    weir__box box;

    for (size_t i = 0; i < flow->source_count; i++) {
        weir__box_of_source(&flow->sources[i], &box);
        text_line(out, &box, 0, "source ");
    }
    text_steps(out, flow->steps.steps, flow->steps.step_count, 1);
    for (size_t i = 0; i < flow->target_count; i++) {
        weir__box_of_target(&flow->targets[i], &box);
        text_line(out, &box, 0, "target ");
        text_steps(out, box.steps, box.step_count, 1);
    }
}

/* DOT and Mermaid differ only in spelling. Boxes are numbered, so no label is ever an identifier.
 */
typedef struct graph {
    weir_buffer *out;
    bool dot;
    size_t last; /* the last number given out */
    /* Mermaid puts a box in the group that first names it, so edges wait until the end. */
    weir_buffer edges;
} graph;

/* The boxes that the next one follows. */
typedef struct span {
    size_t first, last;
} span;

static void add_line(graph *drawing, const char *text)
{
    if (!drawing->dot) {
        weir__escape_numerically(drawing->out, text, "\"#&<>`\\*_[]%$:", "#");
        return;
    }
    for (; *text != '\0'; text++) {
        if (*text == '"' || *text == '\\')
            weir_buffer_append(drawing->out, "\\", 1);
        if (*text == '&')
            weir_buffer_printf(drawing->out, "&amp;");
        else
            weir_buffer_append(drawing->out, text, 1);
    }
}

static void add_label(graph *drawing, const weir__box *box)
{
    const char *line_break = drawing->dot ? "\\n" : "<br>";

    weir_buffer_printf(drawing->out, "\"");
    add_line(drawing, box->title);
    weir_buffer_printf(drawing->out, "%s", box->detail[0] != '\0' ? line_break : "");
    add_line(drawing, box->detail);
    if (box->allow[0] != '\0')
        weir_buffer_printf(drawing->out, "%sif ", line_break);
    add_line(drawing, box->allow);
    if (box->disabled)
        weir_buffer_printf(drawing->out, "%sdisabled", line_break);
    weir_buffer_printf(drawing->out, "\"");
}

static span add_box(graph *drawing, const weir__box *box, span from)
{
    size_t number = ++drawing->last;
    bool is_step = box->role == WEIR_ROLE_STEP;

    if (drawing->dot)
        weir_buffer_printf(drawing->out, "  n%zu [label=", number);
    else
        weir_buffer_printf(drawing->out, "  n%zu%s", number, is_step ? "[" : "[(");
    add_label(drawing, box);
    if (drawing->dot)
        weir_buffer_printf(drawing->out, ", shape=%s%s];\n", is_step ? "box" : "cylinder",
                           box->disabled ? ", style=dashed" : "");
    else
        weir_buffer_printf(drawing->out, "%s\n", is_step ? "]" : ")]");
    for (size_t i = from.first; i != 0 && i <= from.last; i++)
        weir_buffer_printf(&drawing->edges, "  n%zu %s n%zu;\n", i, drawing->dot ? "->" : "-->",
                           number);
    return (span){number, number};
}

static span add_steps(graph *drawing, const weir__step_plan *steps, size_t count, span from)
{
    for (size_t i = 0; i < count; i++) {
        weir__box box;
        weir__box_of_step(&steps[i], &box);
        if (box.step_count == 0) {
            from = add_box(drawing, &box, from);
            continue;
        }
        weir_buffer_printf(drawing->out, "  subgraph cluster%zu %s", ++drawing->last,
                           drawing->dot ? "{\n  label=" : "[");
        add_label(drawing, &box);
        weir_buffer_printf(drawing->out, "%s\n", drawing->dot ? ";" : "]");
        from = add_steps(drawing, box.steps, box.step_count, from);
        weir_buffer_printf(drawing->out, "  %s\n", drawing->dot ? "}" : "end");
    }
    return from;
}

static void add_document(graph *drawing, const weir__flow_plan *flow)
{
    span from = {drawing->last + 1, drawing->last + flow->source_count};
    weir__box box;

    for (size_t i = 0; i < flow->source_count; i++) {
        weir__box_of_source(&flow->sources[i], &box);
        add_box(drawing, &box, (span){0, 0});
    }
    from = add_steps(drawing, flow->steps.steps, flow->steps.step_count, from);
    for (size_t i = 0; i < flow->target_count; i++) {
        weir__box_of_target(&flow->targets[i], &box);
        add_box(drawing, &box, add_steps(drawing, box.steps, box.step_count, from));
    }
}

void weir__write_graph(const weir__plan *plan, weir_drawing format, weir_buffer *out)
{
    graph drawing = {out, .dot = format == WEIR_DRAW_DOT};

    if (format == WEIR_DRAW_TEXT) {
        for (size_t i = 0; i < plan->count; i++) {
            weir_buffer_printf(out, "%s", i > 0 ? "---\n" : "");
            text_document(out, &plan->documents[i].flow);
        }
        return;
    }
    weir_buffer_printf(out, "%s\n", drawing.dot ? "digraph job {" : "flowchart TB");
    for (size_t i = 0; i < plan->count; i++)
        add_document(&drawing, &plan->documents[i].flow);
    weir_buffer_append(out, drawing.edges.data, drawing.edges.size);
    weir_buffer_printf(out, "%s", drawing.dot ? "}\n" : "");
    out->failed |= drawing.edges.failed;
    weir_buffer_free(&drawing.edges);
}
