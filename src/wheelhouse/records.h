/* The verdicts in an output folder, bound to each wheel's SHA-256.
 * Each run is a file of its own, so folders from several machines merge by plain copying. */
#pragma once

#include "base/digest.h"
#include "wheelhouse/standing.h"

/* Sets the verdict's time and its file. */
bool records_add(const char *folder, const char *wheel_name, const Digest *sha256, Verdict *verdict,
                 GError **error);
/* `built` is that of the cell which built the wheel, as far as it is known. */
Verdicts *records_load(const char *folder, const Digest *sha256, Runtime built, GError **error);
