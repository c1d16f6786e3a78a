/* What is known of one wheel, whether it lies in an output folder or is listed in an index. */
#pragma once

#include "audit/needs.h"
#include "io/job.h"
#include "plan/plan.h"
#include "wheelhouse/standing.h"

/* A text is NULL where nothing is known. */
typedef struct {
    /* From its name: */
    char *file;
    WheelName *name;
    char *project, *os;

    /* From its build record, or for another builder's wheel from its label and its bytes: */
    char *recipe;
    char *python, *torch, *cuda;
    bool stable_abi; /* it was built to serve the cells of later torch versions too */
    Targets *targets;
    char *channel;
    char *revision, *commit;
    gint64 commit_time;
    char *source_sha256;
    GStrv patches; /* their digests */

    /* From built_wheel_examine: */
    gint64 size;
    Digest sha256;
    char *requires_python, *metadata_sha256;
    Needs *needs;
    char *fault;  /* the audit's first */
    GStrv waived; /* the kinds of fault that its recipe allows; NULL for none */
    Verdicts *verdicts;
    State state;
    char *summary;

    char *path;         /* in the output folder */
    char *url;          /* unless an index holds the file itself */
    char *yanked;       /* the reason */
    bool hides_rebuild; /* so installers are not told of it: for a pin, uv would take it though
                           yanked */
} BuiltWheel;

/* Built wheels are counted references, and a list holds one of each. */
BuiltWheel *built_wheel_new(const char *file, GError **error);
BuiltWheel *built_wheel_ref(BuiltWheel *wheel);
void built_wheel_unref(BuiltWheel *wheel);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BuiltWheel, built_wheel_unref)
GPtrArray *built_wheels_new(void);

/* The wheels directly in a folder, sorted. Reads only their build records. */
GPtrArray *built_wheels_open(const char *folder, GError **error);
/* Audits the wheel, and adds up the records beside it. A wheel of another builder that shows no
 * CUDA version is left without a channel. */
bool built_wheel_examine(BuiltWheel *wheel, GError **error);
/* Reads just the records, and the digest that they are bound to. */
bool built_wheel_load_verdicts(BuiltWheel *wheel, GError **error);
/* Writes its METADATA to `target`, as installers fetch it ahead of the wheel. */
bool wheel_write_metadata(const char *wheel, const char *target, GError **error);

/* Adds up its verdicts for the recipe's checks as they are now, and for each cell of the whole
 * `matrix` that it serves. `tests` is as in Checks. */
void built_wheel_judge(BuiltWheel *wheel, const Recipe *recipe, const Plan *matrix,
                       const char *tests);
/* Takes in what an index or a release knows of the same bytes. */
void built_wheel_inherit(BuiltWheel *wheel, const Verdicts *earlier);
/* "verified on NVIDIA H100", "audited: no GPU ran it" or "failed: " and why. */
char *built_wheel_describe_state(const BuiltWheel *wheel);

/* Whether the recipe built it for the cell, source and state aside. An abi3 or py3-none wheel
 * belongs to the cells of other Pythons too, and one on torch's stable ABI to those of later
 * torch versions. */
bool built_wheel_serves(const BuiltWheel *wheel, const Recipe *recipe, const Cell *cell);
bool built_wheel_serves_any(const BuiltWheel *wheel, const Recipe *recipe, const Plan *plan);

/* A clean revision names a tree. A dirty one needs its `digest` too, where that is not NULL. */
bool built_wheel_is_from(const BuiltWheel *wheel, const char *revision, const Digest *digest);
/* Without a `rebuild`, any build tag will do: upstream may set its own. */
bool built_wheel_is_of_rebuild(const BuiltWheel *wheel, const Recipe *recipe);
/* An older index does not list patches, and is taken at its word. */
bool built_wheel_has_patches(const BuiltWheel *wheel, char *const *digests);

/* Whether its verdicts know the cell's torch, as they must for an index to list it there. */
bool built_wheel_has_met_torch(const BuiltWheel *wheel, const Cell *cell);

/* A folder of an index. Its texts are interned. */
typedef struct {
    const char *name, *cuda, *torch;
} IndexChannel;

/* Each IndexChannel that it belongs to: its own, and on the stable ABI those of its other cells. */
GArray *built_wheel_channels(const BuiltWheel *wheel);
/* Where it lies below a site that holds it. Names it within a manifest. */
char *built_wheel_site_path(const BuiltWheel *wheel);
/* "tinyattn==0.1.0+cu130.torch2.11.g0123456789". */
char *built_wheel_requirement(const BuiltWheel *wheel);
