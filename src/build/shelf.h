/* Keeps finished wheels in the store, so that an unchanged cell needs no build. */
#pragma once

#include "build/attempt.h"

/* Fills in the attempt's wheel, if the store has one that is up to date. */
bool shelf_take(Attempt *attempt);
/* Does nothing for a wheel without `inputs`: one that was not built here, or cannot be trusted.
 * The wheel is delivered by then, so a store that cannot take it earns only a warning. */
void shelf_put(const Attempt *attempt);
/* Whether these bytes have loaded in this environment, under the recipe's present `verify`. */
bool shelf_has_loaded(const Attempt *attempt);
void shelf_note_loaded(const Attempt *attempt);
/* What the cell's compiles depended on, beyond what its key covers. */
char *shelf_gather_inputs(const Attempt *attempt);
/* The cell's build record, as docs/formats.md has it. */
json_t *shelf_record(const Attempt *attempt, int cuda_files);
