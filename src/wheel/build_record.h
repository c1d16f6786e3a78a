/* The build record: what a wheel of ours says that it was built from. See docs/formats.md. */
#pragma once

#include "binary/symbol.h"
#include "compat/targets.h"

#define BUILD_RECORD_FILE "wheelmatrix.json"
/* Only a record with "torch_abi" is of version 2, so that a reader of version 1 reads all others.
 */
#define BUILD_RECORD_FORMAT 2

/* A text is NULL where the record lacks it. */
typedef struct {
    json_t *stored; /* holds the texts */
    const char *recipe;
    const char *cell, *os, *python, *torch, *cuda;
    Targets *targets;
    bool stray_target; /* its list also holds what is no target */
    bool arch_in_label;
    GPtrArray *only_for; /* the Targets of each rule */
    const char *revision, *commit, *source_sha256;
    gint64 commit_time;
    bool dirty;
    GStrv patches; /* their digests, in order */
    const char *torch_version, *glibc;
    CxxAbi cxx_abi;
    bool stable_abi; /* it serves its torch and every later one */
    bool compiled_no_cuda;
    GStrv allow; /* the kinds of finding that its recipe waives */
    /* Names of needed libraries that the wheel does not hold: */
    GStrv required; /* a package that it requires has them */
    GStrv excepted; /* the recipe leaves them to users' machines */
    GStrv left_out; /* bundling was off, or failed */
} BuildRecord;

/* The error completes "its build record ". */
BuildRecord *build_record_parse(const char *text, GError **error);
void build_record_free(BuildRecord *record);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BuildRecord, build_record_free)

/* The digests in its "patches", a list that source_patch_digests gives too. */
GStrv build_record_patch_digests(const json_t *patches);
/* Whether a file that holds these targets is one that `only-for` names. `record` may be NULL. */
bool build_record_declares(const BuildRecord *record, const Targets *held);
/* Whether its recipe waives that kind of finding. */
bool build_record_allows(const BuildRecord *record, const char *kind);
