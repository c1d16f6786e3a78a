/* The `source` section, and the --source flag that replaces it. */
#pragma once

#include "plan/document.h"
#include "plan/recipe.h"

bool source_spec_read(const Node *node, SourceSpec *spec, GError **error);
void source_spec_clear(SourceSpec *spec);
