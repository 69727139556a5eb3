#include "trace.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

void weir__trace_add(const weir__frame *frame, uint64_t began_ns, uint64_t items)
{
    weir__pipeline *pipeline = frame->self->pipeline;

    if (pipeline->trace == NULL)
        return;
    uint64_t index = atomic_fetch_add(&pipeline->spans, 1);
    if (index >= pipeline->options.trace_capacity)
        return;

    weir__trace_entry *entry = &pipeline->trace[index];
    entry->span = (weir_span){.stage = frame->self,
                              .thread = frame->worker != NULL ? frame->worker->number : 0,
                              .start_ns = began_ns - atomic_load(&pipeline->began_ns),
                              .duration_ns = frame->since_ns - began_ns,
                              .items = items};
    atomic_store(&entry->complete, true);
}

bool weir_trace_span(const weir_instance *root, size_t index, weir_span *span)
{
    const weir__pipeline *pipeline = root->pipeline;

    if (index >= pipeline->options.trace_capacity || !atomic_load(&pipeline->trace[index].complete))
        return false;
    *span = pipeline->trace[index].span;
    return true;
}

uint64_t weir_trace_missed(const weir_instance *root)
{
    uint64_t spans = atomic_load(&root->pipeline->spans);
    size_t capacity = root->pipeline->options.trace_capacity;

    return spans > capacity ? spans - capacity : 0;
}

/* A failed write shows in ferror(), which weir_trace_write() checks once. */
static void write_json_text(FILE *file, const char *text)
{
    for (; *text != '\0'; text++) {
        unsigned char byte = (unsigned char)*text;
        if (byte < ' ' || byte == '"' || byte == '\\')
            (void)fprintf(file, "\\u%04x", byte);
        else
            (void)fputc(byte, file);
    }
}

/* The format counts in microseconds. "%f" would follow the locale's decimal mark. */
static void write_time(FILE *file, const char *key, uint64_t ns)
{
    (void)fprintf(file, ",\"%s\":%" PRIu64 ".%03" PRIu64, key, ns / 1000, ns % 1000);
}

weir_status weir_trace_write_named(const weir_instance *root,
                                   const char *(*name)(const weir_instance *stage, void *arg),
                                   void *arg, FILE *file, weir_error *error)
{
    weir_span span;

    (void)fputs("{\"traceEvents\":[", file);
    for (size_t i = 0; weir_trace_span(root, i, &span); i++) {
        (void)fputs(i == 0 ? "\n{\"name\":\"" : ",\n{\"name\":\"", file);
        write_json_text(file, name(span.stage, arg));
        (void)fprintf(file, "\",\"ph\":\"X\",\"pid\":1,\"tid\":%u", span.thread);
        write_time(file, "ts", span.start_ns);
        write_time(file, "dur", span.duration_ns);
        (void)fprintf(file, ",\"args\":{\"items\":%" PRIu64 "}}", span.items);
    }
    (void)fprintf(file, "\n],\"otherData\":{\"missed\":%" PRIu64 "}}\n", weir_trace_missed(root));

    if (fflush(file) != 0 || ferror(file))
        return weir_error_set(error, WEIR_FAILED, "cannot write the trace: %s", strerror(errno));
    return WEIR_OK;
}

static const char *path_of(const weir_instance *stage, void *arg)
{
    (void)arg;
    return stage->path;
}

weir_status weir_trace_write(const weir_instance *root, FILE *file, weir_error *error)
{
    return weir_trace_write_named(root, path_of, NULL, file, error);
}
