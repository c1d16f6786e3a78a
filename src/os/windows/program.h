/* This program, and the files that Windows can run. */
#pragma once

#include "base/error.h"

/* Given this argument alone, any of our programs prints its environment and exits. */
#define LIST_ENVIRONMENT "--wheelmatrix-list-environment"

char *program_own_path(void);
bool program_is_batch(const char *path);
