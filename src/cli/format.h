/* The --format flag of the commands that print text or JSON. */
#pragma once

#include "base/error.h"

/* `flag` is NULL where it was not given. */
bool format_is_json(const char *flag, bool *json, GError **error);
