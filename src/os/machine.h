/* What this machine is and has. */
#pragma once

#include "base/error.h"

#include <stdio.h>

/* As a matrix names it, such as "linux-x86_64". */
const char *os_platform(void);
/* Such as "2.36", or NULL where the C library is not glibc. */
const char *os_glibc_version(void);

/* Memory that we could take now, and cores that we may use, under the limits of our cgroups or job
 * object. `root` is "/", or a folder that stands for it on Linux. */
gint64 os_available_memory(const char *root);
int os_available_cores(const char *root);

/* The width of the terminal behind a stream, or 0 when it is none. */
int os_terminal_columns(FILE *stream);
