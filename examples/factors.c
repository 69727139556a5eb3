#include "factors.h"

#include <inttypes.h>
#include <stdio.h>

bool add_to_request(request *line, char byte)
{
    uint64_t longer = line->number * UINT64_C(10) + (uint64_t)(byte - '0');

    if (byte >= '0' && byte <= '9' && longer <= UINT32_MAX)
        line->number = (uint32_t)longer;
    else if (byte != '\r' && byte != '\n')
        line->bad = true;
    return byte == '\n';
}

size_t write_reply(request line, char reply[REPLY_SIZE])
{
    uint32_t rest = line.number;

    if (line.bad || rest == 0)
        return (size_t)sprintf(reply, "error: not a number from 1 to %" PRIu32 "\n", UINT32_MAX);

    int size = sprintf(reply, "%" PRIu32 ":", rest);
    for (uint32_t divisor = 2; (uint64_t)divisor * divisor <= rest; divisor += divisor > 2 ? 2 : 1)
        for (; rest % divisor == 0; rest /= divisor)
            size += sprintf(reply + size, " %" PRIu32, divisor);
    if (rest > 1)
        size += sprintf(reply + size, " %" PRIu32, rest);
    reply[size] = '\n';
    return (size_t)size + 1;
}
