/* One wheel's set of SM targets, from text as people type it. */
#pragma once

#include "plan/compat.h"

/* "8.0;8.9;9.0a" from "sm_90a RTX 4090, 80": sorted by number, without repeats. */
char *targets_parse(const char *text, const Compat *compat, GError **error);
