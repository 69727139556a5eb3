#include "points.h"

#include <stddef.h>

static _Thread_local void (*action)(unsigned point);
static _Thread_local unsigned points;

void shake(void)
{
    void (*act)(unsigned point) = action;

    if (act == NULL)
        return;
    action = NULL;
    act(points++);
    action = act;
}

unsigned at_each_point(void (*act)(unsigned point))
{
    unsigned passed = points;

    action = act;
    points = 0;
    return passed;
}
