#include "claim.h"

#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* The claims are the process's, as the files are. The lock guards the list and nothing else. */
static pthread_mutex_t claims_lock = PTHREAD_MUTEX_INITIALIZER;
static weir__claim *claims;

static bool holds(const weir__claim *claim, const char *path)
{
    char twin[PATH_MAX];
    size_t length = strlen(claim->path);

    if (claim->stage == NULL)
        return strcmp(claim->path, path) == 0;
    return strncmp(claim->path, path, length) == 0 && path[length] == '/' &&
           snprintf(twin, sizeof twin, "%s%s", claim->stage, path + length) < PATH_MAX &&
           access(twin, F_OK) == 0;
}

static weir_status check_locked(const weir__claim *own, const char *path, const char *name,
                                weir_error *error)
{
    for (const weir__claim *claim = claims; claim != NULL; claim = claim->next) {
        if (claim != own && holds(claim, path))
            return weir_error_set(error, WEIR_FAILED,
                                  "%s: two outputs name this file; give each its own", name);
    }
    return WEIR_OK;
}

weir_status weir__claim_check(const weir__claim *own, const char *path, weir_error *error)
{
    pthread_mutex_lock(&claims_lock);
    weir_status status = check_locked(own, path, path, error);
    pthread_mutex_unlock(&claims_lock);
    return status;
}

weir_status weir__claim_take(weir__claim *claim, const char *name, weir_error *error)
{
    pthread_mutex_lock(&claims_lock);
    weir_status status =
        claim->stage == NULL ? check_locked(claim, claim->path, name, error) : WEIR_OK;
    if (status == WEIR_OK) {
        claim->next = claims;
        claims = claim;
    }
    pthread_mutex_unlock(&claims_lock);
    return status;
}

void weir__claim_release(weir__claim *claim)
{
    pthread_mutex_lock(&claims_lock);
    for (weir__claim **link = &claims; *link != NULL; link = &(*link)->next) {
        if (*link == claim) {
            *link = claim->next;
            break;
        }
    }
    pthread_mutex_unlock(&claims_lock);
}
