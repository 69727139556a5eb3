#ifndef WEIR_JOB_BUILTINS_H
#define WEIR_JOB_BUILTINS_H

#include <weir/component.h>

extern const weir_module weir__builtins;

#endif
