/* What a step's result is stored under, and the module id that is among its inputs. */
#pragma once

#include "shim/steps.h"

/* The digest of each of its inputs in the step folder, as words. */
GPtrArray *step_digest_inputs(const Step *step, const char *step_folder, GError **error);
/* Of its tool, its arguments and those inputs. */
Digest step_key(const ShimConfig *config, const Call *call, const Step *step,
                const GPtrArray *inputs);
/* For a host compile, without the macros and include folders of its command line. All that they did
 * is in its preprocessed input, and in what the preprocessor `printed`. */
Digest step_key_of_text(const ShimConfig *config, const Call *call, const Step *step,
                        const GPtrArray *inputs, const char *printed);

/* Writes the id's file, once the step that Steps.module_id_step names has run. */
bool step_write_module_id(const Call *call, const Steps *steps, const char *step_folder,
                          GError **error);
