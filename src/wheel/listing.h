/* The RECORD file, which lists a wheel's members with their digests and sizes. */
#pragma once

#include "base/digest.h"

/* "sha256=" and the digest, as RECORD spells it. */
char *listing_hash(const Digest *sha256);
/* Adds a row. RECORD's own has no digest. */
void listing_add(GString *listing, const char *member, const Digest *sha256, guint64 size);

/* A field that the row lacks is "". */
typedef struct {
    char *member, *hash, *size;
} ListingRow;

/* Replaces *row, which begins as zeros, with the next one that is not empty. False at the end. */
bool listing_next(const char **cursor, ListingRow *row);
void listing_row_clear(ListingRow *row);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ListingRow, listing_row_clear)
