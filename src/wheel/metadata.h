/* The headers of METADATA and WHEEL. */
#pragma once

#include "base/error.h"

/* How many bytes come before the description. */
gint64 metadata_headers_size(const char *text);
/* The first value of a field, or NULL. Names ignore letter case. */
char *metadata_field(const char *text, const char *field);
/* Every value of a field. */
GStrv metadata_fields(const char *text, const char *field);
/* The text with these values in place of the field's. All else stays byte for byte. */
char *metadata_replace(const char *text, const char *field, const char *const *values);
