/* What is known of each wheel in an output folder, bound to the wheel's SHA-256.
 * Each run is a file of its own, so folders from several machines merge by plain copying. */
#pragma once

#include "base/digest.h"
#include "base/json.h"

bool record_add(const char *folder, const char *wheel_name, const Digest *sha256,
                const json_t *outcome, GError **error);
/* All runs added up: {"state": "verified" | "audited" | "failed" | "unknown", "gpus": [names],
 * "jit_only": bool, "summary": a sentence}. */
json_t *record_state(const char *folder, const Digest *sha256, GError **error);
