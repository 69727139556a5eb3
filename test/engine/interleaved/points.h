/* These tests link the stress build of the engine, which calls shake() before each atomic
 * operation. Here that lets a test do other threads' work at a chosen point, and so try every point
 * in turn. */
#ifndef TEST_POINTS_H
#define TEST_POINTS_H

/* Called at each such point of this thread, with the number of those before it, but not at the
 * points within itself. NULL ends that, and returns how many there were. */
unsigned at_each_point(void (*act)(unsigned point));

#endif
