#include "reservation.h"

#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* One list serves the whole process. The lock guards the list and nothing else. */
static pthread_mutex_t reservations_lock = PTHREAD_MUTEX_INITIALIZER;
static weir__path_reservation *reservations;

static bool holds(const weir__path_reservation *reservation, const char *path)
{
    char twin[PATH_MAX];
    size_t length = strlen(reservation->path);

    if (reservation->drafts == NULL)
        return strcmp(reservation->path, path) == 0;
    return strncmp(reservation->path, path, length) == 0 && path[length] == '/' &&
           snprintf(twin, sizeof twin, "%s%s", reservation->drafts, path + length) < PATH_MAX &&
           access(twin, F_OK) == 0;
}

static weir_status check_locked(const weir__path_reservation *own, const char *path,
                                const char *name, weir_error *error)
{
    for (const weir__path_reservation *reservation = reservations; reservation != NULL;
         reservation = reservation->next) {
        if (reservation != own && holds(reservation, path))
            return weir_error_set(error, WEIR_FAILED,
                                  "%s: two outputs name this file; give each its own", name);
    }
    return WEIR_OK;
}

weir_status weir__reservation_check(const weir__path_reservation *own, const char *path,
                                    weir_error *error)
{
    pthread_mutex_lock(&reservations_lock);
    weir_status status = check_locked(own, path, path, error);
    pthread_mutex_unlock(&reservations_lock);
    return status;
}

weir_status weir__reservation_take(weir__path_reservation *reservation, const char *name,
                                   weir_error *error)
{
    pthread_mutex_lock(&reservations_lock);
    weir_status status = reservation->drafts == NULL
                             ? check_locked(reservation, reservation->path, name, error)
                             : WEIR_OK;
    if (status == WEIR_OK) {
        reservation->next = reservations;
        reservations = reservation;
    }
    pthread_mutex_unlock(&reservations_lock);
    return status;
}

void weir__reservation_release(weir__path_reservation *reservation)
{
    pthread_mutex_lock(&reservations_lock);
    for (weir__path_reservation **link = &reservations; *link != NULL; link = &(*link)->next) {
        if (*link == reservation) {
            *link = reservation->next;
            break;
        }
    }
    pthread_mutex_unlock(&reservations_lock);
}
