/* What is in the folder `out`, to compare before and after a run. */
#ifndef TEST_FAULTS_PICTURE_H
#define TEST_FAULTS_PICTURE_H

#include <stddef.h>
#include <stdint.h>

enum { PICTURE_MOST_FILES = 32 };

typedef struct picture_file {
    char path[96];
    uint64_t content; /* a hash of its bytes or, for a database, of its tables; never 0 */
} picture_file;

typedef struct picture {
    size_t count;
    picture_file files[PICTURE_MOST_FILES];
} picture;

picture picture_take(void);

/* 0 if there is no such file. */
uint64_t picture_content(const picture *picture, const char *path);

/* Leaves `out` there and empty. */
void picture_wipe(void);

#endif
