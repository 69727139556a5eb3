/* Compiling a function for more than the processor that the build assumes, and asking whether it
 * may be called. */
#ifndef WEIR_FILES_PROCESSOR_H
#define WEIR_FILES_PROCESSOR_H

#include <stdbool.h>

/* For a loop that is written once, and compiled into each processor's function. */
#define SHARED static inline __attribute__((always_inline))

#if defined(__x86_64__)
#include <immintrin.h>

#define AVX2 __attribute__((target("avx2,bmi,bmi2,pclmul,popcnt")))
#define AVX512 __attribute__((target("avx512bw,avx512vbmi2,bmi,bmi2,pclmul,popcnt")))

static inline bool has_avx2(void)
{
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
           __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("pclmul");
}

static inline bool has_avx512(void)
{
    return has_avx2() && __builtin_cpu_supports("avx512bw") &&
           __builtin_cpu_supports("avx512vbmi2");
}
#endif

#endif
