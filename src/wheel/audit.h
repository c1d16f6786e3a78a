/* Holds a wheel's bytes against its name, its metadata and its build record. */
#pragma once

#include "base/json.h"

typedef struct {
    const char *torch_folder; /* also resolve torch's symbols against this package; or NULL */
} AuditOptions;

/* The audit as `audit --format json` shows it for one wheel. The wheel passes when its "faults",
 * a list of {"kind", "message"}, is empty. NULL only when the file cannot be read as a wheel.
 * docs/audit.md has the other members; "needs" is what doctor/fit.h judges. */
json_t *wheel_audit(const char *wheel, const AuditOptions *options, GError **error);
