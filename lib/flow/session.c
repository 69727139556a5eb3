/* A cancel sets its flag and then reads `running`; a flow sets `running` and then reads the flag.
 * All four are sequentially consistent, so at least one of the two stops the pipeline. */
#include "session.h"

#include "flow/operators/operator.h"
#include "flow/ranks/team.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_NOTES = 200 };

typedef struct weir__shared {
    struct weir__shared *earlier;
    const char *name;
    void *object;
    void (*destroy)(void *object);
} shared_object;

weir__session *weir__session_create(weir_stats *stats)
{
    weir__session *session = calloc(1, sizeof *session);

    if (session == NULL)
        return NULL;
    session->catalog = weir__catalog_create();
    if (session->catalog == NULL) {
        free(session);
        return NULL;
    }
    session->stats = stats;
    weir__arena_init(&session->texts);
    weir__file_list_init(&session->files);
    pthread_mutex_init(&session->lock, NULL);
    return session;
}

void weir__session_destroy(weir__session *session)
{
    if (session == NULL)
        return;
    weir__team_destroy(session->team);
    for (shared_object *shared = session->shared; shared != NULL; shared = shared->earlier)
        if (shared->destroy != NULL)
            shared->destroy(shared->object);
    weir_buffer_free(&session->notes);
    weir__file_list_free(&session->files);
    weir__arena_free(&session->texts);
    weir__catalog_destroy(session->catalog);
    pthread_mutex_destroy(&session->lock);
    free(session);
}

weir__file_list *weir__session_files(weir__session *session)
{
    return &session->files;
}

static const char *copy_text(weir__session *session, const char *text)
{
    size_t size = strlen(text) + 1;
    char *copy = weir__arena_take(&session->texts, size);

    return copy == NULL ? NULL : memcpy(copy, text, size);
}

const char *weir_context_text(weir_context *context, const char *text)
{
    return copy_text(context->op->common->session, text);
}

static const char *note_at(const weir__session *session, size_t index)
{
    const char *const *notes = (const char *const *)session->notes.data;

    return index < session->notes.size / sizeof *notes ? notes[index] : NULL;
}

const char *weir__session_note(weir__session *session, size_t index)
{
    pthread_mutex_lock(&session->lock);
    const char *note = note_at(session, index);
    pthread_mutex_unlock(&session->lock);
    return note;
}

void weir__session_add_note(weir__session *session, const char *note)
{
    const char *other;
    size_t count = 0;

    pthread_mutex_lock(&session->lock);
    while ((other = note_at(session, count)) != NULL && strcmp(other, note) != 0)
        count++;
    if (other == NULL && count <= MAX_NOTES) {
        const char *copy =
            count == MAX_NOTES ? "further notes are left out" : copy_text(session, note);
        if (copy != NULL)
            weir_buffer_append(&session->notes, &copy, sizeof copy);
    }
    pthread_mutex_unlock(&session->lock);
}

weir_status weir_context_share(weir_context *context, const char *name, void *object,
                               void (*destroy)(void *object))
{
    weir__session *session = context->op->common->session;
    shared_object *shared = weir__arena_take(&session->texts, sizeof *shared);

    name = copy_text(session, name);
    if (shared == NULL || name == NULL) {
        if (destroy != NULL)
            destroy(object);
        return WEIR_NO_MEMORY;
    }
    pthread_mutex_lock(&session->lock);
    *shared = (shared_object){session->shared, name, object, destroy};
    session->shared = shared;
    pthread_mutex_unlock(&session->lock);
    return WEIR_OK;
}

void *weir_context_shared(const weir_context *context, const char *name)
{
    weir__session *session = context->op->common->session;

    pthread_mutex_lock(&session->lock);
    const shared_object *shared = session->shared;
    pthread_mutex_unlock(&session->lock);

    while (shared != NULL && strcmp(shared->name, name) != 0)
        shared = shared->earlier;
    return shared == NULL ? NULL : shared->object;
}

void weir__session_cancel(weir__session *session)
{
    session->cancelled = true;
    session->cancelling++;
    weir_instance *running = session->running;
    if (running != NULL)
        weir_cancel(running);
    session->cancelling--;
}

weir_status weir__session_check(const weir__session *session, weir_error *error)
{
    if (!session->cancelled)
        return WEIR_OK;
    return weir_error_set(error, WEIR_CANCELLED, "%s", weir_status_text(WEIR_CANCELLED));
}

void weir__session_watch(weir__session *session, weir_instance *pipeline)
{
    session->running = pipeline;
    if (pipeline != NULL && session->cancelled)
        weir_cancel(pipeline);
    while (pipeline == NULL && session->cancelling > 0)
        sched_yield();
}
