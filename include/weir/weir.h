/* The whole engine: batches of items, through labelled segments, on every core. */
#ifndef WEIR_WEIR_H
#define WEIR_WEIR_H

#include <weir/buffer.h>
#include <weir/draft.h>
#include <weir/event_loop.h>
#include <weir/executor.h>
#include <weir/instance.h>
#include <weir/log.h>
#include <weir/pipeline.h>
#include <weir/profile.h>
#include <weir/ready.h>
#include <weir/run.h>
#include <weir/segment.h>
#include <weir/send.h>
#include <weir/stats.h>
#include <weir/status.h>
#include <weir/version.h>

#endif
