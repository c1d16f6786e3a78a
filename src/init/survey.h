/* What can be told of a project from its files, without running any of them. */
#pragma once

#include "base/error.h"

/* How the settings of a CMake or meson project reach its build. */
typedef enum {
    ROUTE_NONE, /* it is neither */
    ROUTE_SCIKIT_BUILD_CORE,
    ROUTE_MESON_PYTHON,
    ROUTE_VARIABLE, /* setup.py hands a variable to CMake */
    ROUTE_UNKNOWN,
} Route;

typedef struct {
    char *name;
    bool uses_torch;
    char *torch_range; /* such as ">=2.4,<2.9", or NULL */
    bool fixes_cxx17;  /* its build passes -std=c++17 or older */
    bool has_cuda_files;
    bool names_targets; /* setup.py has -gencode or -arch flags of its own */
    GStrv modules, operators, kernels;
    char *tests;        /* the folder of its own tests, or NULL */
    GStrv switches;     /* the variables that setup.py reads, but for those that a build sets */
    GStrv requirements; /* at run time, besides torch */
    Route route;
    char *variable;   /* of ROUTE_VARIABLE */
    GStrv settings;   /* NAME=VALUE, as build_options_choose gives them */
    bool needs_cmake; /* setup.py runs it, and nothing installs it */
} Survey;

/* Its names are ASCII. Refuses a folder with neither setup.py nor pyproject.toml. */
Survey *survey_take(const char *folder, GError **error);
void survey_free(Survey *survey);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Survey, survey_free)
