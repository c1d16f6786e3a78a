/* The RECORD file, which lists a wheel's members with their digests and sizes. */
#pragma once

#include "base/digest.h"

/* "sha256=" and the digest, as RECORD spells it. */
char *listing_hash(const Digest *sha256);
/* Adds a row. RECORD's own has no digest. */
void listing_add(GString *listing, const char *member, const Digest *sha256, guint64 size);
/* A GStrv of fields for each row that is not empty. */
GPtrArray *listing_parse(const char *text);
