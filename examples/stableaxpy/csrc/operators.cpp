#include <Python.h>
#include <cuda_runtime_api.h>
#include <torch/csrc/stable/accelerator.h>
#include <torch/csrc/stable/library.h>
#include <torch/csrc/stable/ops.h>
#include <torch/csrc/stable/tensor.h>

using torch::stable::Tensor;

cudaError_t launch_axpy(float a, const float *x, const float *y, float *out, int64_t count,
                        cudaStream_t stream);

static Tensor axpy(double a, const Tensor &x, const Tensor &y)
{
    STD_TORCH_CHECK(x.is_cuda() && y.is_cuda() && x.get_device_index() == y.get_device_index(),
                    "x and y must be on one GPU");
    STD_TORCH_CHECK(x.is_contiguous() && y.is_contiguous() && x.numel() == y.numel(),
                    "x and y must be contiguous, and of one size");
    torch::stable::accelerator::DeviceGuard guard(x.get_device_index());
    Tensor out = torch::stable::empty_like(x);
    void *stream = nullptr;

    TORCH_ERROR_CODE_CHECK(aoti_torch_get_current_cuda_stream(x.get_device_index(), &stream));
    cudaError_t status =
        launch_axpy(float(a), x.const_data_ptr<float>(), y.const_data_ptr<float>(),
                    out.mutable_data_ptr<float>(), x.numel(), cudaStream_t(stream));
    STD_TORCH_CHECK(status == cudaSuccess, cudaGetErrorString(status));
    return out;
}

STABLE_TORCH_LIBRARY(stableaxpy, library)
{
    library.def("axpy(float a, Tensor x, Tensor y) -> Tensor");
}

STABLE_TORCH_LIBRARY_IMPL(stableaxpy, CUDA, library)
{
    library.impl("axpy", TORCH_BOX(&axpy));
}

PyMODINIT_FUNC PyInit__C()
{
    static PyModuleDef module = {PyModuleDef_HEAD_INIT, "_C", nullptr, -1};

    return PyModule_Create(&module);
}
