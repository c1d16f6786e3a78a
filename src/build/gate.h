/* What a wheel must pass before it may lie in the output folder. */
#pragma once

#include "build/attempt.h"

/* A wheel that fails goes to <out>/failed, and the error is STATUS_REJECTED. An audit leaves no
 * record, since it is quick to repeat. */
bool gate_audit(Attempt *attempt, GError **error);
bool gate_verify(Attempt *attempt, GError **error);
/* Puts the wheel into the output folder, whole or not at all. */
bool gate_deliver(Attempt *attempt, GError **error);
/* A delivered cell's state once every cell has ended, since a failure under any Python or torch
 * counts. If there is one, it sets *message, and may take the wheel away again. */
CellState gate_review(const CellRun *work, char **message);
