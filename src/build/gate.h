/* What a wheel must pass before it may lie in the output folder. */
#pragma once

#include "build/attempt.h"

/* A wheel that fails goes to <out>/failed, with a record, and the error is STATUS_REJECTED. */
bool gate_audit(Attempt *attempt, GError **error);
bool gate_verify(Attempt *attempt, GError **error);
/* Puts the wheel into the output folder, whole or not at all. */
bool gate_deliver(Attempt *attempt, GError **error);
