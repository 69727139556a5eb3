/* Ends a transformation when the run stops. libxslt has no call for that, so a thread looks at the
 * run now and then, and uses up the operations that libxslt and XPath allow themselves. The lock
 * keeps a transformation from being freed under it. */
#ifndef WEIR_XML_WATCH_H
#define WEIR_XML_WATCH_H

#include <libxslt/xsltInternals.h>
#include <pthread.h>
#include <weir/context.h>

/** It must not move while it is open. */
typedef struct xml_watch {
    const weir_context *context;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t closing;
    bool closed;
    xmlXPathContextPtr paths;
    xsltTransformContextPtr run;
} xml_watch;

/** On success it must be closed before the call that got `context` returns. */
weir_status xml_watch_open(weir_context *context, xml_watch *watch);

/** Give NULL before the transformation is freed. */
void xml_watch_follow(xml_watch *watch, xsltTransformContextPtr run);
void xml_watch_close(xml_watch *watch);

#endif
