/* The protocol of server.c: a line with a number is answered by a line with its prime factors. */
#ifndef FACTORS_H
#define FACTORS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { REPLY_SIZE = 128 };

/* All zeros is a line that has not begun. */
typedef struct {
    uint32_t number;
    bool bad;
} request;

/* Takes the next byte of a line, and returns whether the line is complete. */
bool add_to_request(request *line, char byte);

/* Writes a reply such as "12: 2 2 3\n", and returns its size. */
size_t write_reply(request line, char reply[REPLY_SIZE]);

#endif
