/* Writes a zip file whose bytes follow from its members' names, order and contents alone. */
#pragma once

#include "base/job.h"
#include "wheel/zipfile.h"

#include <stdio.h>

/* Its contents are `text`, else all of `file`, else the member `index` of `zip`. */
typedef struct {
    char *name;
    guint64 size;
    bool executable;
    char *text;
    FILE *file;
    const ZipFile *zip;
    guint index;
} ZipItem;

/* `items` holds ZipItem. Streams them, and replaces `path` atomically. */
bool zip_write(const char *path, const GArray *items, const Job *job, GError **error);
