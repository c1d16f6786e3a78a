/* The `source` section, and the --source flag that replaces it. */
#pragma once

#include "plan/recipe.h"
#include "yaml/document.h"

bool source_spec_read(const Node *node, SourceSpec *spec, GError **error);
/* From NAME==VERSION, a release on PyPI. */
bool source_spec_of_release(const char *typed, SourceSpec *spec, GError **error);
void source_spec_clear(SourceSpec *spec);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SourceSpec, source_spec_clear)
