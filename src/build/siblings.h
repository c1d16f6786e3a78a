/* The wheels of other cells that a cell needs: those of other recipes, and its builder's. */
#pragma once

#include "build/attempt.h"

/* Fills in each cell's `siblings` and `builder`, and marks what must have a wheel as needed. */
void siblings_link(const Build *build);
/* Waits until they and its builder have ended, and gives the attempt the siblings' wheels. Fails if
 * one has none. */
bool siblings_await(Attempt *attempt, GError **error);
