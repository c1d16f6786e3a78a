/* Unpacks archives, and keeps paths that others chose inside their folder. */
#pragma once

#include "base/job.h"
#include "base/text.h"

#define UNPACK_SIZE_LIMIT (16 * GIB)
#define UNPACK_MEMBER_LIMIT 1000000

/* Unpacks a zip, or a tar with any compression, into `folder`, over what that already holds.
 * Where one folder holds all members, its contents take its place. Keeps links and executable
 * bits, and writes nothing outside `folder`. A bad archive leaves `folder` as it was. */
bool unpack_archive(const char *archive, const char *folder, const Job *job, GError **error);
/* The same with another limit on the unpacked bytes. */
bool unpack_archive_within(const char *archive, const char *folder, gint64 size_limit,
                           const Job *job, GError **error);

/* <folder>/<relative>, or an error when `relative` is absolute, has a "..", or leads through a
 * link. Its last part may be a link. */
char *path_inside(const char *folder, const char *relative, GError **error);
