/* The signals are blocked in every thread and read here from a descriptor, so no handler runs and
 * no system call is interrupted. `caught` is this thread's own until it has been joined. */
#include "monitor.h"

#include "terminal.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { REDRAW_MS = 100, GRACE_MS = 2000, BAR_WIDTH = 24 };

/* The run ends with the input or at the limit, whichever is nearer. */
static double share_done(const weir_progress *progress, uint64_t limit)
{
    double of_input =
        progress->total > 0 ? (double)progress->consumed / (double)progress->total : 0;
    double of_limit = limit > 0 ? (double)progress->counts.read / (double)limit : 0;
    double share = of_input > of_limit ? of_input : of_limit;

    return share < 1 ? share : 1;
}

static void add_bar(weir_buffer *line, double share, double pass_seconds)
{
    weir_buffer_printf(line, "[");
    for (int i = 0; i < BAR_WIDTH; i++)
        weir_buffer_printf(line, "%c", i < (int)(share * BAR_WIDTH) ? '#' : '.');
    weir_buffer_printf(line, "] %3d%%  ", (int)(share * 100));
    if (share > 0 && pass_seconds >= 1) {
        long left = (long)(pass_seconds * (1 - share) / share);
        weir_buffer_printf(line, "%ld:%02ld left  ", left / 60, left % 60);
    }
}

/* The input is read afresh for each document, and after a survey. */
typedef struct pass {
    size_t document;
    bool surveying;
    double started;
} pass;

static void draw(const monitor *watcher, pass *current)
{
    weir_progress progress = weir_execution_progress(watcher->execution);
    size_t width = status_width();
    weir_buffer line = {0};

    if (progress.document != current->document || progress.surveying != current->surveying)
        *current =
            (pass){progress.document, progress.surveying, progress.seconds - REDRAW_MS / 1e3};
    double seconds = progress.seconds - current->started;
    if (progress.documents > 1)
        weir_buffer_printf(&line, "%zu/%zu ", progress.document, progress.documents);
    if (progress.total > 0 || watcher->limit > 0)
        add_bar(&line, share_done(&progress, watcher->limit), seconds);
    weir_buffer_printf(&line, "%s %s", weir_group_digits(progress.counts.read).text,
                       progress.surveying ? "surveyed" : "read");
    if (progress.counts.rejected > 0)
        weir_buffer_printf(&line, ", %s rejected",
                           weir_group_digits(progress.counts.rejected).text);
    if (seconds > 0)
        weir_buffer_printf(
            &line, "  %s/s",
            weir_group_digits((uint64_t)((double)progress.counts.read / seconds)).text);
    if (!line.failed) {
        line.data[line.size < width ? line.size : width] = '\0';
        show_status(line.data);
    }
    weir_buffer_free(&line);
}

/* Code that never returns cannot be cancelled. Exiting is safe, as a crash is: a file has no name
 * until it is kept, and a database undoes what was not committed. */
static void give_up(int signal_number)
{
    say_unlocked("interrupted; the job did not stop, so it was ended");
    /* Not _exit(), which a sanitizer hooks to report the threads that are left on purpose. */
    syscall(SYS_exit_group, EXIT_SIGNALLED + signal_number);
}

static void *watch(void *arg)
{
    monitor *watcher = arg;
    struct pollfd events[] = {{watcher->finished, POLLIN, 0}, {watcher->signals, POLLIN, 0}};
    struct signalfd_siginfo signal_info;
    pass current = {0};

    while (events[0].revents == 0 && watcher->caught == 0) {
        int ready = poll(events, 2, watcher->shows_progress ? REDRAW_MS : -1);
        if (ready == 0)
            draw(watcher, &current);
        if (ready > 0 && events[1].revents != 0 &&
            read(watcher->signals, &signal_info, sizeof signal_info) > 0)
            watcher->caught = (int)signal_info.ssi_signo;
    }
    if (watcher->caught != 0)
        weir_execution_cancel(watcher->execution);
    if (watcher->shows_progress)
        show_status(NULL);
    if (watcher->caught != 0 && poll(events, 1, GRACE_MS) == 0)
        give_up(watcher->caught);
    return NULL;
}

static void close_descriptors(const monitor *watcher)
{
    if (watcher->signals >= 0)
        close(watcher->signals);
    if (watcher->finished >= 0)
        close(watcher->finished);
}

weir_status monitor_start(monitor *watcher, weir_error *error)
{
    struct sigaction hang_up;
    sigset_t signals;

    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    /* Under nohup it stays ignored. */
    if (sigaction(SIGHUP, NULL, &hang_up) == 0 && hang_up.sa_handler != SIG_IGN)
        sigaddset(&signals, SIGHUP);

    int cause = pthread_sigmask(SIG_BLOCK, &signals, NULL);
    watcher->signals = watcher->finished = -1;
    if (cause == 0 && ((watcher->signals = signalfd(-1, &signals, SFD_CLOEXEC)) < 0 ||
                       (watcher->finished = eventfd(0, EFD_CLOEXEC)) < 0))
        cause = errno;
    if (cause == 0)
        cause = pthread_create(&watcher->thread, NULL, watch, watcher);
    if (cause == 0)
        return WEIR_OK;
    close_descriptors(watcher);
    return weir_error_set(error, WEIR_FAILED, "cannot watch for signals: %s", strerror(cause));
}

int monitor_stop(monitor *watcher)
{
    /* Adding 1 to a counter that is 0 cannot fail. */
    eventfd_write(watcher->finished, 1);
    pthread_join(watcher->thread, NULL);
    close_descriptors(watcher);
    return watcher->caught;
}
