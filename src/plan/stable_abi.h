/* build.torch-abi: stable. Cells that differ in torch alone share the wheel of the oldest. */
#pragma once

#include "plan/cell.h"

/* Refuses cells of which one has a torch without a stable ABI, or none has a torch. */
bool stable_abi_check(const Recipe *recipe, const GPtrArray *cells, GError **error);
/* Gives each cell with a torch its builder: one of `all`, which must outlive it, or itself. */
void stable_abi_link(const Recipe *recipe, const GPtrArray *cells, const GPtrArray *all);
/* The label that the cell would have if its torch were of no account. */
char *stable_abi_common_label(const Cell *cell, const Recipe *recipe);
