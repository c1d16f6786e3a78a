#include <Python.h>

PyMODINIT_FUNC PyInit_mini()
{
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "mini"};

    return PyModuleDef_Init(&definition);
}
