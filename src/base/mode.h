/* The one permission that a source tree carries: whether a file is executable. On Windows none
 * is, and setting it does nothing. */
#pragma once

#include "base/error.h"

bool file_is_executable(const char *path);
bool file_set_executable(const char *path, bool executable, GError **error);
