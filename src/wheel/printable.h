/* Text from a wheel, a record or an index, on its way to a terminal or a CI log. */
#pragma once

#include "base/json.h"

/* One line of bounded length that steers no terminal and holds no workflow command. */
char *printable_text(const char *text);
/* The same as a JSON string; JSON null for NULL. */
json_t *printable(const char *text);
