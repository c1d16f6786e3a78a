/* The rules in make's syntax through which a compiler says what it read. */
#pragma once

#include "base/error.h"

/* The prerequisites of the first rule. */
GPtrArray *depfile_parse(const char *text);
/* `phony` adds an empty rule for each path. */
char *depfile_format(const char *target, const GPtrArray *paths, bool phony);
