/* All that an audit reads from a wheel, before it judges any of it. */
#pragma once

#include "wheel/build_record.h"
#include "wheel/inventory.h"
#include "wheel/label.h"
#include "wheel/manylinux.h"
#include "wheel/name.h"

typedef struct {
    WheelName *name;
    Label *label;
    char *os;
    guint64 size;
    Inventory *inventory;
    GPtrArray *libraries; /* the inventory's, or those of them that a machine loads */
    GPtrArray *loaded;    /* of these, all but another vendor's in another's wheel */
    char *info_folder;
    char *metadata, *wheel_file, *listing; /* NULL where the file is missing */
    char *torch_specifier; /* what METADATA asks of torch: "" for any version; NULL for no torch */
    BuildRecord *record;   /* NULL for a wheel that another tool built */
    GHashTable *excepted;  /* the set of the record's excepted libraries */
    Manylinux *rules;
} Evidence;

Evidence *evidence_gather(const char *wheel, ReadDepth depth, GError **error);
void evidence_free(Evidence *evidence);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Evidence, evidence_free)

/* What the record, or else the label, says it was built with; or NULL. */
const char *evidence_cuda(const Evidence *evidence);
const char *evidence_torch(const Evidence *evidence);
CxxAbi evidence_claimed_abi(const Evidence *evidence);
/* Whether the record, or else the label, says that it serves every later torch too. */
bool evidence_claims_stable_abi(const Evidence *evidence);

/* From now on it speaks of these libraries alone. */
void evidence_narrow(Evidence *evidence, GPtrArray *libraries);

/* Whether its Python code loads libraries by their paths. It reads that code anew each time. */
bool evidence_loads_by_path(const Evidence *evidence);
/* Whether a library calls into a torch that is not part of the wheel. */
bool evidence_calls_torch(const Evidence *evidence);
/* The ABI of the torch symbols that a library imports. *symbol gets one that shows it. */
CxxAbi library_cxx_abi(const Library *library, const char **symbol);
