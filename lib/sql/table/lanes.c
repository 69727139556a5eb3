#include "lanes.h"

/* A lane's one statement lasts as long as the load. If this fails, so does sending. */
static void lift_timeout(weir__connection *lane)
{
    if (lane->dialect->lift_timeout != NULL)
        (void)weir__execute(lane, lane->dialect->lift_timeout);
}

void weir__lanes_open(weir_context *context, weir__lanes *lanes, weir__connection *own,
                      const weir__address *address, size_t wanted)
{
    *lanes = (weir__lanes){.connections = {own}, .count = wanted > 0};
    while (lanes->count < wanted &&
           weir__connection_open(context, address, &lanes->connections[lanes->count]) == WEIR_OK)
        lift_timeout(lanes->connections[lanes->count++]);
}

weir_status weir__lanes_send(weir_context *context, weir__lanes *lanes, weir__inserter *inserter,
                             const weir_value *values, size_t count)
{
    weir__connection *lane = lanes->connections[lanes->next++ % lanes->count];

    lane->link->context = context;
    return weir__connection_status(context, lane,
                                   weir__inserter_send(inserter, lane, values, count));
}

weir_status weir__lanes_drain(weir_context *context, weir__lanes *lanes)
{
    weir_status status = WEIR_OK;

    for (size_t i = 1; i < lanes->count && status == WEIR_OK; i++) {
        weir__connection *lane = lanes->connections[i];

        lane->link->context = context;
        status = weir__connection_status(context, lane, weir__drain(lane));
    }
    return status;
}

void weir__lanes_close(weir__lanes *lanes)
{
    while (lanes->count > 1)
        weir__connection_close(lanes->connections[--lanes->count]);
}
