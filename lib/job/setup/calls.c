/* Describing a job by calls, in place of YAML. */
#include "job.h"

#include <stdarg.h>
#include <string.h>

/* Replaces a text that may be NULL with the job's own copy. */
static bool own_text(weir_job *job, const char **text)
{
    return *text == NULL || (*text = weir_pool_text(&job->pool, *text, strlen(*text))) != NULL;
}

static weir_status add_copy(weir_job *job, weir_node *parent, const weir_node *node, unsigned depth)
{
    if (depth > WEIR__MAX_JOB_DEPTH)
        return weir_node_refuse(node, &job->error, "the job nests deeper than %d levels",
                                WEIR__MAX_JOB_DEPTH);
    if ((parent->kind == WEIR_NODE_MAP && node->key == NULL) ||
        (node->kind == WEIR_NODE_TEXT && node->text == NULL))
        return weir_node_refuse(node, &job->error, "a node of the job lacks its key or its text");

    weir_node *copy = weir_node_append(&job->pool, parent, *node);
    if (copy == NULL || !own_text(job, &copy->key) || !own_text(job, &copy->text) ||
        !own_text(job, &copy->file))
        return weir_error_no_memory(&job->error);
    copy->items = NULL;
    copy->count = 0;
    for (size_t i = 0; node->kind != WEIR_NODE_TEXT && i < node->count; i++)
        if (add_copy(job, copy, &node->items[i], depth + 1) != WEIR_OK)
            break;
    return job->error.status;
}

weir_status weir_job_add_document(weir_job *job, const weir_node *document)
{
    if (weir__job_status(job) != WEIR_OK)
        return weir__job_status(job);
    return add_copy(job, &job->documents,
                    document != NULL ? document : &(weir_node){.kind = WEIR_NODE_MAP}, 0);
}

/* Gives a list or map items of its own, since an alias may share the ones it has. */
static bool make_growable(weir_job *job, weir_node *node)
{
    weir_node shared = *node;

    node->items = NULL;
    node->count = 0;
    for (size_t i = 0; i < shared.count; i++)
        if (weir_node_append(&job->pool, node, shared.items[i]) == NULL)
            return false;
    return true;
}

/* Makes a node that is not a list the first item of one. */
static bool make_list(weir_job *job, weir_node *node)
{
    weir_node first = *node;

    if (node->kind == WEIR_NODE_LIST)
        return make_growable(job, node);
    *node = (weir_node){WEIR_NODE_LIST, first.key, .file = first.file, .line = first.line};
    first.key = NULL;
    return weir__node_is_blank(&first) || weir_node_append(&job->pool, node, first) != NULL;
}

/* The entry of a growable map, which is added blank if it is not there. */
static weir_node *entry_of(weir_job *job, weir_node *map, const char *key, size_t key_size)
{
    weir_node blank = {.key = weir_pool_text(&job->pool, key, key_size), .text = ""};

    if (blank.key == NULL)
        return NULL;
    const weir_node *entry = weir_node_get(map, blank.key);
    return entry != NULL ? (weir_node *)entry : weir_node_append(&job->pool, map, blank);
}

static weir_status enter_map(weir_job *job, weir_node *node)
{
    if (node == NULL)
        return weir_error_no_memory(&job->error);
    if (node->kind != WEIR_NODE_MAP && !weir__node_is_blank(node))
        return weir_node_refuse(node, &job->error, "%s is %s, so it cannot take keys",
                                node->key != NULL ? node->key : "the document",
                                weir__node_kind_name(node));
    node->kind = WEIR_NODE_MAP;
    return make_growable(job, node) ? WEIR_OK : weir_error_no_memory(&job->error);
}

static weir_status put(weir_job *job, weir_node *node, const char *path, const char *text)
{
    if (text == NULL)
        return weir_node_refuse(NULL, &job->error, "the key %s has no value", path);
    for (unsigned depth = 0; *path != '\0'; depth++) {
        size_t size = strcspn(path, "/");
        if (depth == WEIR__MAX_JOB_DEPTH)
            return weir_node_refuse(NULL, &job->error, "a key has more than %u parts", depth);
        if (enter_map(job, node) != WEIR_OK)
            return job->error.status;
        node = entry_of(job, node, path, size);
        path += size + (path[size] == '/');
    }

    weir_node value = {.text = text, .quoted = text[0] == '\0'};
    if (node == NULL || !own_text(job, &value.text))
        return weir_error_no_memory(&job->error);
    if (weir__node_is_blank(node)) {
        value.key = node->key;
        *node = value;
    } else if (!make_list(job, node) || weir_node_append(&job->pool, node, value) == NULL) {
        return weir_error_no_memory(&job->error);
    }
    return WEIR_OK;
}

/* The node that a call's keys go into. */
static weir_node *open_section(weir_job *job, weir_node *document, const char *section)
{
    size_t size = strlen(section);

    if (size == 0)
        return document;
    if (strcmp(section, "sources") == 0 || strcmp(section, "targets") == 0) {
        /* A file may have written the one that it has under the singular. */
        if (weir_node_get(document, section[0] == 's' ? "source" : "target") != NULL)
            size--;
    } else if (strcmp(section, "steps") != 0) {
        return entry_of(job, document, section, size);
    }
    weir_node *list = entry_of(job, document, section, size);
    if (list == NULL || !make_list(job, list))
        return NULL;
    return weir_node_append(&job->pool, list, (weir_node){.text = ""});
}

weir_status weir_job_add(weir_job *job, const char *section, ...)
{
    if (weir__job_status(job) != WEIR_OK ||
        (job->documents.count == 0 && weir_job_add_document(job, NULL) != WEIR_OK))
        return weir__job_status(job);

    weir_node *document = (weir_node *)&job->documents.items[job->documents.count - 1];
    if (enter_map(job, document) != WEIR_OK)
        return job->error.status;
    weir_node *node = open_section(job, document, section);
    if (node == NULL)
        return weir_error_no_memory(&job->error);

    va_list pairs;
    va_start(pairs, section);
    for (const char *key; (key = va_arg(pairs, const char *)) != NULL;)
        if (put(job, node, key, va_arg(pairs, const char *)) != WEIR_OK)
            break;
    va_end(pairs);
    return job->error.status;
}
