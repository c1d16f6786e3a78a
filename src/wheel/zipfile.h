/* Reads a zip file. One ZipFile serves one thread. */
#pragma once

#include "base/error.h"

typedef struct ZipFile ZipFile;

typedef struct {
    const char *name; /* the ZipFile's; a folder's ends in "/" */
    guint64 size;
    bool executable;
} ZipEntry;

/* A missing file is a usage error, and a damaged one STATUS_REJECTED. */
ZipFile *zipfile_open(const char *path, GError **error);
void zipfile_free(ZipFile *zip);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ZipFile, zipfile_free)

const char *zipfile_path(const ZipFile *zip);
guint zipfile_count(const ZipFile *zip);
ZipEntry zipfile_entry(const ZipFile *zip, guint index);
/* The index of a member, or -1. */
int zipfile_find(const ZipFile *zip, const char *name);
/* All of a small member, with a terminator that *size (may be NULL) does not count. */
char *zipfile_read(const ZipFile *zip, const char *name, gsize *size, GError **error);

typedef struct ZipStream ZipStream;

ZipStream *zip_stream_open(const ZipFile *zip, guint index, GError **error);
/* Fills the buffer unless the member ends first. Returns 0 at its end, once its size and CRC
 * have proved right, and -1 on failure. */
gssize zip_stream_read(ZipStream *stream, void *buffer, size_t size, GError **error);
void zip_stream_free(ZipStream *stream);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ZipStream, zip_stream_free)
