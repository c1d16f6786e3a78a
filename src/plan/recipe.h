/* A matrix file, read and checked. Paths in it are absolute. Absent lists are empty, not NULL. */
#pragma once

#include "compat/compat.h"
#include "compat/targets.h"

typedef enum {
    SOURCE_GIT,
    SOURCE_PATH,
    SOURCE_ARCHIVE,
    SOURCE_PYPI,
} SourceKind;

typedef struct {
    SourceKind kind;
    char *location; /* a URL, a path, or "name==version" */
    char *commit;   /* as typed: fetching refuses a branch or a tag */
    char *sha256;
    GStrv submodules; /* NULL: all */
    char *subdirectory;
    char *matrix_file; /* which is no part of a `path` source; may be NULL */
    char *pin_place;   /* of `commit` or `pypi`, the same for all that inherit it; or NULL */
} SourceSpec;

typedef struct {
    bool held;
    char *versions; /* a specifier, or NULL */
    char *tags;     /* with one "*" for the version, or NULL */
} UpdateSpec;

typedef struct {
    char *file;                  /* a unified diff, or else: */
    char *path, *replace, *with; /* an anchored replacement; `path` is relative to the source */
    GHashTable *when;            /* axis -> condition */
    char *position;              /* file:line:column, for messages */
} PatchSpec;

typedef struct {
    char *glob; /* relative to the project: the source, or its subdirectory */
    Targets *targets;
} OnlyFor;

typedef struct {
    char *name;       /* of a variable or a config setting; else NULL */
    GStrv words;      /* its value, requirements or command, with placeholders unexpanded */
    GHashTable *when; /* axis -> condition; or NULL */
} Setting;

typedef struct {
    /* Setting. cell_settings.h gives one cell's values. */
    GPtrArray *requirements, *env, *before, *config_settings;
    char *glibc;
    bool host_glibc;   /* no floor, and that is meant */
    char *torch_index; /* placeholders unexpanded */
    GPtrArray *only_for;
    int ptx_from; /* 80 for 8.0; or 0 */
    bool python_free;
    bool stable_abi; /* torch-abi: stable */
} BuildSpec;

typedef struct {
    GStrv exclude;    /* globs of members */
    GPtrArray *added; /* Setting: requirements. cell_settings.h gives one cell's. */
    GStrv removed;    /* projects */
    bool bundle;
    GStrv except; /* globs of the libraries that users' machines supply */
    GStrv allow;  /* audit.allow: kinds of finding */
} WheelSpec;

typedef struct {
    GStrv modules, operators;
    GStrv requirements; /* `requires` */
    char *checks, *script;
    GStrv pytest;   /* arguments that run upstream's own tests, from the project's folder */
    double timeout; /* seconds for one check; 0: the default */
} VerifySpec;

/* Whether it has checks, a script or upstream's tests. */
bool verify_spec_runs_kernels(const VerifySpec *spec);

typedef struct Document Document;
typedef struct Matrix Matrix;

typedef struct {
    char *path;
    char *name;
    char *label;   /* the template, or NULL */
    char *rebuild; /* the wheel's build tag, or NULL */
    GStrv needs;   /* the names of other recipes */
    char *needs_position;
    SourceSpec source;
    UpdateSpec update;
    GPtrArray *patches; /* PatchSpec */
    Matrix *matrix;
    BuildSpec build;
    WheelSpec wheel;
    VerifySpec verify;
    GPtrArray *warnings;  /* text; plan_make passes them on */
    const Compat *compat; /* with the recipe's own `compatibility` file */
    Compat *own_compat;   /* the same, unless it is borrowed */
} Recipe;

Recipe *recipe_load(const char *path, GError **error);
/* Borrows `compat`, in place of any file that the document names, and so opens none. */
Recipe *recipe_read(const Document *document, const Compat *compat, GError **error);
/* Applies --source PATH_OR_URL[@COMMIT]. */
bool recipe_override_source(Recipe *recipe, const char *text, GError **error);
/* Applies --glibc VERSION|host. */
bool recipe_override_glibc(Recipe *recipe, const char *text, GError **error);
void recipe_free(Recipe *recipe);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recipe, recipe_free)
