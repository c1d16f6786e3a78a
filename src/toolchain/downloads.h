/* downloads.ini, with the user's overrides. */
#pragma once

#include "base/error.h"

typedef GKeyFile Downloads;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Downloads, g_key_file_unref)

/* The built-in values, then downloads.ini in the user's wheelmatrix configuration folder, then the
 * file in $WHEELMATRIX_DOWNLOADS. */
Downloads *downloads_load(GError **error);

/* Each key must be one of the built-in file's. */
char *downloads_text(Downloads *downloads, const char *group, const char *key);
GStrv downloads_list(Downloads *downloads, const char *group, const char *key);
int downloads_number(Downloads *downloads, const char *group, const char *key);
/* A size from [disk], in bytes. */
gint64 downloads_disk(Downloads *downloads, const char *key);
/* <an address>/<relative>. */
char *downloads_url(Downloads *downloads, const char *key, const char *relative);
