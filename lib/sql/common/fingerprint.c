#include "fingerprint.h"

#include <stdatomic.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <xxhash.h>

uint64_t weir__hash_text(uint64_t hash, const char *text)
{
    return XXH3_64bits_withSeed(text, strlen(text), hash);
}

uint64_t weir__hash_values(uint64_t hash, const weir_value *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        char room[WEIR_VALUE_ROOM];
        size_t size;
        const char *text = weir_value_print(&values[i], room, &size);
        hash = XXH3_64bits_withSeed(text, size, hash);
    }
    return hash;
}

bool weir__inputs_grow(const weir_context *context)
{
    size_t count;
    const weir_input_note *inputs = weir_context_inputs(context, &count);

    for (size_t i = 0; i < count; i++) {
        if (inputs[i].grows)
            return true;
    }
    return false;
}

uint64_t weir__fresh_number(void)
{
    static atomic_uint_least64_t calls;
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);
    uint64_t parts[] = {(uint64_t)now.tv_sec, (uint64_t)now.tv_nsec, (uint64_t)getpid(), calls++};
    return XXH3_64bits(parts, sizeof parts) | 1U;
}
