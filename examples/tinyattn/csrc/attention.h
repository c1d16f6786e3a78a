// What the operators and the kernels share. It keeps torch's headers out of the CUDA files.
#pragma once

#include <cuda_runtime_api.h>

namespace tinyattn
{

constexpr int MAX_DIM = 128;

// Contiguous tensors of (slices, length, dim), where a slice is one head of one batch item.
struct Problem {
    int slices, length, dim;
    bool bfloat16, causal;
    float scale;
    const void *q, *k, *v;
    void *out;
    float *log_sums; // (slices, length): the logarithm of each softmax's denominator
};

struct Gradients {
    const void *out;
    void *q, *k, *v;
    float *row_dots; // (slices, length): out . grad out
};

cudaError_t launch_forward(const Problem &problem, cudaStream_t stream);
// Also fills row_dots, so it goes first.
cudaError_t launch_backward_queries(const Problem &problem, const Gradients &grad,
                                    cudaStream_t stream);
cudaError_t launch_backward_keys(const Problem &problem, const Gradients &grad,
                                 cudaStream_t stream);

} // namespace tinyattn
