/* The conventions of this platform, for code that is otherwise the same everywhere. */
#pragma once

#include <stdbool.h>

bool os_is_windows(void);
/* What the file name of a program ends in: "" or ".exe". */
const char *os_program_suffix(void);
/* The folder in which this user's programs keep their caches. */
const char *os_cache_folder(void);
