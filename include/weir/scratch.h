/* Temporary files. They have no name, so they vanish when the process ends. Any thread may call. */
#ifndef WEIR_SCRATCH_H
#define WEIR_SCRATCH_H

#include <weir/status.h>

#ifdef __cplusplus
extern "C" {
#endif

/** $TMPDIR if it is set. Otherwise it is /tmp, or /var/tmp if only that one is on a disk. */
WEIR_API const char *weir_scratch_folder(void);

/** Opens an empty file there, to read and write. The caller closes it. */
WEIR_API weir_status weir_scratch_open(int *descriptor, weir_error *error);

/** Likewise in another folder. Returns the descriptor, or -1 with errno set. */
WEIR_API int weir_scratch_open_in(const char *folder);

#ifdef __cplusplus
}
#endif

#endif
