/* A thread that keeps putting a file on the disk while another writes it, so that the writer's own
 * sync has little left to do. It is only a help: any fault also shows in that sync. */
#ifndef WEIR_SQL_SYNCER_H
#define WEIR_SQL_SYNCER_H

typedef struct weir__syncer weir__syncer;

/** NULL if it cannot be started. */
weir__syncer *weir__syncer_start(const char *path);

/** Closes its descriptor of the file, and frees it. Takes NULL. */
void weir__syncer_stop(weir__syncer *syncer);

#endif
