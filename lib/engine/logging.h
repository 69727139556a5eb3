#ifndef WEIR_ENGINE_LOGGING_H
#define WEIR_ENGINE_LOGGING_H

#include "engine.h"

/* The level that WEIR_DEBUG asks for; WEIR_LOG_INHERIT if it asks for none. */
weir_log_level weir__log_level_from_environment(void);

#endif
