/* Writes gzip on every core. */
#ifndef WEIR_FILES_GZIP_H
#define WEIR_FILES_GZIP_H

#include <weir/buffer.h>
#include <weir/context.h>

typedef struct weir__gzip weir__gzip;

/** Without a context, the caller's thread does all the work. NULL if memory or threads ran out. */
weir__gzip *weir__gzip_create(weir_context *context);
void weir__gzip_destroy(weir__gzip *gzip);

/* As weir__pack() and weir__pack_buffer(). */
void weir__gzip_pack(weir__gzip *gzip, const char *bytes, size_t size, bool last, weir_buffer *out);
void weir__gzip_hand_over(weir__gzip *gzip, weir_buffer *bytes, weir_buffer *out);

#endif
