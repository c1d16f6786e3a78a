/* Text from a wheel, a record or an index, on its way into a result. */
#pragma once

#include "base/inside.h"
#include "base/json.h"

/* text_one_line as a JSON string; JSON null for NULL. */
json_t *printable(const char *text);
