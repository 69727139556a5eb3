/* The version of these headers, and of the library that the program has loaded. */
#ifndef WEIR_VERSION_H
#define WEIR_VERSION_H

#include <weir/status.h>

#ifdef __cplusplus
extern "C" {
#endif

#define WEIR_VERSION_MAJOR 0
#define WEIR_VERSION_MINOR 1
#define WEIR_VERSION_PATCH 0
#define WEIR_VERSION_STRING "0.1.0"

/** For comparisons: 1.2.3 is 10203. */
#define WEIR_VERSION (WEIR_VERSION_MAJOR * 10000 + WEIR_VERSION_MINOR * 100 + WEIR_VERSION_PATCH)

/** The library's WEIR_VERSION_STRING, in static storage. */
WEIR_API const char *weir_version(void);

#ifdef __cplusplus
}
#endif
#endif
