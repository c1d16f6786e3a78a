/* What the run tells the shims of one cell, through a file. */
#pragma once

#include "compat/targets.h"
#include "protocol/inputs.h"

/* In the cell's "tmp", with a stand-in for torch/python.h. See shim/python_free.h. */
#define PYTHON_FREE_FOLDER "tmp/.python-free"
#define PYTHON_FREE_HEADER PYTHON_FREE_FOLDER "/torch/python.h"
/* Has empty files in the place of torch's lists of operators. Those are most of what
 * torch/extension.h reads, and have nothing to do with Python. */
#define PYTHON_FREE_BLANKS PYTHON_FREE_FOLDER "/blanks"

/* The targets that a build.only-for rule gives its files in this cell. */
typedef struct {
    char *glob;
    Targets *targets;
} TargetRule;

/* An empty list of TargetRule. */
GArray *target_rules_new(void);
/* [{"files", "arch"}], as the build record has them too. */
json_t *target_rules_to_json(const GArray *rules);

/* It owns all that it points to. */
typedef struct {
    const char *address; /* of the run's server */
    int cell;            /* the number that the server knows the cell by */
    const char *project; /* the recipe's name */
    const char *cache, *store;
    bool has_remote, explain;
    gint64 began;            /* the build, as files' time stamps have it */
    const char *cell_folder; /* holds the source, the temporary folder and those that follow */
    const char *snapshot;    /* the source as it came */
    const char *scratch;     /* for the steps' folders */
    const char *inputs;      /* for what the cell's calls depend on */
    const char *shims;       /* this program under the compilers' names */
    const char *folder;      /* the stable name of the project's folder */
    const char *path;        /* PATH without the shims */
    const char *tripwire;    /* see protocol/tripwire.h; or NULL */
    const char *nvcc, *cc, *cxx;
    Digest cuda_tools, host_tools; /* of the programs' bytes */
    const char *tool_files;        /* their paths, a line each */
    Digest tool_stamps;            /* inputs_stamp of those, when the bytes were read */
    const char *torch;
    bool whole;       /* no call is split into steps, or watched */
    Digest cell_key;  /* the key of its wheel */
    bool can_watch;   /* os_can_watch */
    GStrv host_flags; /* keep the host compiler's own folder out of what it writes */
    int shard, shards;
    Targets *targets;
    bool may_drop_targets, may_add_targets; /* audit.allow waives that */
    GArray *only_for;                       /* TargetRule */
    int ptx_from;                           /* as a BuildSpec has it */
    bool python_free;                       /* is worth trying */
    Files files;                            /* only a loaded config has its `digests` */
} ShimConfig;

bool shim_config_save(const ShimConfig *config, const char *path, GError **error);
/* From the file that the environment names. */
ShimConfig *shim_config_load(GError **error);
void shim_config_free(ShimConfig *config);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ShimConfig, shim_config_free)

/* The stable name of a path on the command line. */
char *shim_config_stable(const ShimConfig *config, const char *path);
/* False once the compilers are no longer the ones that the keys name. */
bool shim_config_tools_hold(const ShimConfig *config);
