/* What `doctor` has to say about a wheel on a machine, or about the machine alone. */
#pragma once

#include "doctor/host.h"

/* {"wheel", "fits", "problems": [{"kind", "cause", "cure"}], "notes": [sentences]}. */
json_t *diagnose_wheel(const char *wheel, const Host *host, GError **error);
/* {"problems", "notes"}: what would keep any wheel from working, and which wheel to look for. */
json_t *diagnose_host(const Host *host, GError **error);
/* Either for a person, as whole lines, once host_to_json's result is its "machine". */
char *diagnosis_describe(const json_t *diagnosis);
