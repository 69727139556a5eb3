/* A run as one HTML page. It has no script and fetches nothing, and its policy says so. */
#include "outline.h"
#include "writers.h"

#include <inttypes.h>
#include <string.h>

static const char page_start[] =
    "<!DOCTYPE html>\n<html lang=en>\n<meta charset=utf-8>\n"
    "<meta http-equiv=Content-Security-Policy "
    "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
    "<meta name=viewport content=\"width=device-width, initial-scale=1\">\n"
    "<title>weir report</title>\n<style>\n"
    ":root{color-scheme:light dark;--line:#8885;--soft:#8881;--dim:#777;--main:#2b7bba}\n"
    "body{font:15px/1.45 system-ui,sans-serif;max-width:1040px;margin:2em auto;padding:0 1em}\n"
    "h1{font-size:1.5em;overflow-wrap:anywhere}h2{font-size:1.1em;margin-top:2em}\n"
    ".failed{border-left:4px solid #c33;padding:.5em 1em;background:#c331}\n"
    ".counts{display:flex;flex-wrap:wrap;gap:.7em}\n"
    ".counts div{flex:1;background:var(--soft);padding:.6em 1em;border-radius:6px}\n"
    ".counts b{display:block;font-size:1.4em}small,th,text{color:var(--dim);fill:var(--dim)}\n"
    ".row{display:flex;flex-wrap:wrap;align-items:center;gap:.6em 0}\n"
    ".document{padding:.7em 0}.document+.document{border-top:1px solid var(--line)}\n"
    ".stack{display:grid;gap:.5em}.arrow{padding:0 .45em;color:var(--dim)}\n"
    ".next{display:flex;align-items:center;min-width:0}\n"
    ".box{border:1px solid var(--line);border-radius:6px;padding:.4em .7em;"
    "background:var(--soft)}\n"
    ".box small{display:block;max-width:15em;overflow-wrap:anywhere}\n"
    ".end{border-color:var(--main)}.pipe{background:none}.pipe>small{max-width:none}\n"
    ".off{border-style:dashed;opacity:.55}\n"
    "table{border-collapse:collapse;width:100%}th{font-weight:500}\n"
    "td,th{text-align:left;padding:.25em .6em;border-bottom:1px solid var(--line)}\n"
    "td{overflow-wrap:anywhere;vertical-align:top}.name{white-space:nowrap}\n"
    ".n{text-align:right;white-space:nowrap;font-variant-numeric:tabular-nums}\n"
    ".bar{background:var(--main);height:.8em;margin-top:.3em;border-radius:2px}\n"
    "svg{width:100%;font-size:12px}svg line{stroke:var(--line)}\n"
    "svg path{fill:var(--main)}svg .survey{fill:#999}\n"
    "</style>\n";

/* Appends markup, then a user's text, with U+FFFD for each byte that is not UTF-8. */
static void add(weir_buffer *out, const char *markup, const char *text)
{
    weir_buffer valid = {0};

    for (size_t left = strlen(text); left > 0;) {
        size_t size = weir_text_valid_prefix(text, left);
        weir_buffer_append(&valid, text, size);
        if (size < left) {
            weir_buffer_printf(&valid, "\xef\xbf\xbd");
            size++;
        }
        text += size;
        left -= size;
    }
    weir_buffer_append(&valid, "", 1);
    weir_buffer_printf(out, "%s", markup);
    if (!valid.failed)
        weir__escape_numerically(out, valid.data, "&<>\"'", "&#");
    out->failed |= valid.failed;
    weir_buffer_free(&valid);
}

static void add_number(weir_buffer *out, const char *markup, uint64_t number)
{
    weir_buffer_printf(out, "%s%s", markup, weir_group_digits(number).text);
}

static void add_summary(weir_buffer *out, weir__results *results, const char *title)
{
    weir_progress progress = weir__results_progress(results);
    const struct {
        const char *name;
        uint64_t value;
    } counts[] = {
        {"read", progress.counts.read},
        {"created", progress.counts.created},
        {"written", progress.counts.written},
        {"skipped", progress.counts.skipped},
        {"dropped", progress.counts.dropped},
        {"rejected", progress.counts.rejected},
        {"milliseconds", (uint64_t)(progress.seconds * 1000)},
    };
    const char *note;

    add(out, "<h1>weir: ", title);
    bool dry_run = results->plan->count > 0 && results->plan->documents[0].flow.settings.dry_run;
    weir_buffer_printf(out, "%s</h1>\n", dry_run ? " (dry run)" : "");
    if (results->outcome.status != WEIR_OK) {
        add(out, "<p class=failed><b>Failed.</b> ", results->outcome.message);
        weir_buffer_printf(out, "</p>\n");
    }
    weir_buffer_printf(out, "<div class=counts>");
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
        add_number(out, "<div><b>", counts[i].value);
        weir_buffer_printf(out, "</b><small>%s</small></div>", counts[i].name);
    }
    weir_buffer_printf(out, "</div>\n<ul>");
    for (size_t i = 0; (note = weir__note_at(results, i)) != NULL; i++)
        add(out, "\n<li>", note);
    weir_buffer_printf(out, "</ul>\n");
}

static const char arrow[] = "<div class=next><span class=arrow>&rarr;</span>";

static void add_steps(weir_buffer *out, const weir__step_plan *steps, size_t count, bool first);

static void add_box(weir_buffer *out, const weir__box *box)
{
    weir_buffer_printf(out, "<div class=\"box%s%s%s\">", box->role != WEIR_ROLE_STEP ? " end" : "",
                       box->is_pipe ? " pipe" : "", box->disabled ? " off" : "");
    add(out, "<b>", box->title);
    add(out, "</b><small>", box->detail);
    add(out, box->allow[0] != '\0' ? "</small><small>if " : "", box->allow);
    weir_buffer_printf(out, "</small>");
    if (box->is_pipe) {
        weir_buffer_printf(out, "<div class=row>");
        add_steps(out, box->steps, box->step_count, true);
        weir_buffer_printf(out, "</div>");
    }
    weir_buffer_printf(out, "</div>\n");
}

static void add_steps(weir_buffer *out, const weir__step_plan *steps, size_t count, bool first)
{
    for (size_t i = 0; i < count; i++) {
        weir__box box;
        weir__box_of_step(&steps[i], &box);
        weir_buffer_printf(out, "%s", first && i == 0 ? "<div>" : arrow);
        add_box(out, &box);
        weir_buffer_printf(out, "</div>");
    }
}

static void add_document(weir_buffer *out, const weir__flow_plan *flow)
{
    weir__box box;

    weir_buffer_printf(out, "<div class=\"row document\"><div class=stack>");
    for (size_t i = 0; i < flow->source_count; i++) {
        weir__box_of_source(&flow->sources[i], &box);
        add_box(out, &box);
    }
    weir_buffer_printf(out, "</div>");
    add_steps(out, flow->steps.steps, flow->steps.step_count, false);
    weir_buffer_printf(out, "<div class=stack>");
    for (size_t i = 0; i < flow->target_count; i++) {
        weir__box_of_target(&flow->targets[i], &box);
        weir_buffer_printf(out, "<div class=row>");
        add_steps(out, box.steps, box.step_count, false);
        weir_buffer_printf(out, "%s", arrow);
        add_box(out, &box);
        weir_buffer_printf(out, "</div></div>");
    }
    weir_buffer_printf(out, "</div></div>\n");
}

static void add_segment(weir_buffer *out, const weir_segment_result *segment, uint64_t longest_ns)
{
    static const char cell[] = "<td class=n>";
    const weir_figures *figures = &segment->figures;

    add(out, "<tr><td>", segment->path);
    if (figures->kind == WEIR_STAGE_PIPE) {
        add_number(out, "<td class=n colspan=6>", figures->skipped);
        weir_buffer_printf(out, "<td>\n");
        return;
    }
    add_number(out, cell, figures->busy_ns / 1000000);
    weir_buffer_printf(out, ".%" PRIu64 "<td><div class=bar style=\"width:%" PRIu64 "%%\"></div>",
                       figures->busy_ns / 100000 % 10, figures->busy_ns * 100 / longest_ns);
    add_number(out, cell, figures->waiting_ns / 1000000);
    add_number(out, cell, figures->items_in);
    add_number(out, cell, figures->items_out);
    add_number(out, cell, figures->skipped);
    add_number(out, cell, figures->workers);
    weir_buffer_printf(out, "\n");
}

static void add_segments(weir_buffer *out, const weir__results *results)
{
    const weir_segment_result *segment;
    uint64_t longest_ns = 1;

    for (size_t i = 0; (segment = weir__segment_at(results, i)) != NULL; i++)
        if (segment->figures.busy_ns > longest_ns)
            longest_ns = segment->figures.busy_ns;
    add(out, "<h2>Time per segment</h2>\n<p>",
        results->bottleneck != NULL ? results->bottleneck : "");
    weir_buffer_printf(out, "<table><tr><th>segment<th class=n>busy, ms<th style=\"width:25%%\">"
                            "<th class=n>waiting, ms<th class=n>in<th class=n>out"
                            "<th class=n>skipped<th class=n>workers\n");
    for (size_t i = 0; (segment = weir__segment_at(results, i)) != NULL; i++) {
        if (results->plan->count > 1 && (i == 0 || segment->document != segment[-1].document))
            weir_buffer_printf(out, "<tr><th colspan=8>document %zu\n", segment->document);
        else if (i > 0 && segment->pass > segment[-1].pass)
            weir_buffer_printf(out, "<tr><th colspan=8>second pass\n");
        add_segment(out, segment, longest_ns);
    }
    weir_buffer_printf(out, "</table>\n<small>Segments with parentheses are weir's own. Those that "
                            "read and write count blocks of records.</small>\n");
}

static void add_rejects(weir_buffer *out, const weir__results *results)
{
    const weir_rejection *shown = weir__rejection_at(results, 0);
    size_t count = results->rejections.size / sizeof *shown;

    weir_buffer_printf(out, "<h2>Rejects</h2>\n");
    if (count == 0) {
        weir_buffer_printf(out, "<p>None.\n");
        return;
    }
    if (count < results->rejected) {
        add_number(out, "<p>The first ", count);
        add_number(out, " of ", results->rejected);
        weir_buffer_printf(out, ".\n");
    }
    weir_buffer_printf(out, "<table><tr><th>file<th class=n>line<th>segment<th>reason<th>record\n");
    for (size_t i = 0; i < count; i++) {
        add(out, "<tr><td class=name>", basename(shown[i].origin.file));
        add_number(out, "<td class=n>", shown[i].origin.line);
        add(out, "<td class=name>", shown[i].segment);
        add(out, "<td>", shown[i].reason);
        add(out, "<td><code>", shown[i].origin.raw);
        weir_buffer_printf(out, "</code>\n");
    }
    weir_buffer_printf(out, "</table>\n");
}

void weir__write_report(weir__results *results, const weir__timeline *timeline, const char *title,
                        weir_buffer *out)
{
    weir_buffer_printf(out, "%s", page_start);
    add_summary(out, results, title);
    weir_buffer_printf(out, "<h2>Pipeline</h2>\n<div>");
    for (size_t i = 0; i < results->plan->count; i++)
        add_document(out, &results->plan->documents[i].flow);
    weir_buffer_printf(out, "</div>\n");
    add_segments(out, results);
    weir_buffer_printf(out, "<h2>Records read per second</h2>\n");
    weir__write_chart(timeline, out);
    add_rejects(out, results);
    weir_buffer_printf(out, "</html>\n");
}
