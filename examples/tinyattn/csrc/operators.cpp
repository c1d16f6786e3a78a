// Checks arguments, allocates results and registers the operators with torch.
#include "attention.h"

#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>
#include <c10/cuda/CUDAGuard.h>
#include <c10/cuda/CUDAStream.h>
#include <torch/library.h>

#include <climits>
#include <cmath>
#include <tuple>

namespace tinyattn
{
namespace
{

using at::Tensor;

void check_like(const Tensor &tensor, const Tensor &q, const char *name)
{
    TORCH_CHECK(tensor.sizes() == q.sizes() && tensor.scalar_type() == q.scalar_type() &&
                    tensor.device() == q.device() && tensor.is_contiguous(),
                name, " must be contiguous, with the shape, type and device of q");
}

void check_launch(cudaError_t status)
{
    TORCH_CHECK(status == cudaSuccess, "CUDA error: ", cudaGetErrorString(status));
}

Problem describe(const Tensor &q, const Tensor &k, const Tensor &v, bool causal)
{
    TORCH_CHECK(q.is_cuda() && q.dim() == 4 && q.numel() > 0 && q.numel() <= INT_MAX &&
                    q.is_contiguous(),
                "q must be a contiguous CUDA tensor of (batch, heads, length, dim), "
                "with 1 to 2^31 - 1 elements");
    TORCH_CHECK(q.scalar_type() == at::kHalf || q.scalar_type() == at::kBFloat16,
                "q must be float16 or bfloat16");
    TORCH_CHECK(q.size(3) <= MAX_DIM, "the head dimension must be at most ", MAX_DIM);
    check_like(k, q, "k");
    check_like(v, q, "v");

    Problem p{};
    p.slices = int(q.size(0) * q.size(1));
    p.length = int(q.size(2));
    p.dim = int(q.size(3));
    p.bfloat16 = q.scalar_type() == at::kBFloat16;
    p.causal = causal;
    p.scale = 1 / std::sqrt(float(p.dim));
    p.q = q.data_ptr();
    p.k = k.data_ptr();
    p.v = v.data_ptr();
    return p;
}

Tensor new_like(const Tensor &q)
{
    return at::empty(q.sizes(), q.options());
}

Tensor new_row_values(const Tensor &q)
{
    return at::empty(q.sizes().slice(0, 3), q.options().dtype(at::kFloat));
}

std::tuple<Tensor, Tensor> forward(const Tensor &q, const Tensor &k, const Tensor &v, bool causal)
{
    Problem p = describe(q, k, v, causal);
    c10::cuda::CUDAGuard guard(q.device());
    Tensor out = new_like(q), log_sums = new_row_values(q);

    p.out = out.data_ptr();
    p.log_sums = static_cast<float *>(log_sums.data_ptr());
    check_launch(launch_forward(p, c10::cuda::getCurrentCUDAStream()));
    return {out, log_sums};
}

std::tuple<Tensor, Tensor, Tensor> backward(const Tensor &grad_out, const Tensor &q,
                                            const Tensor &k, const Tensor &v, const Tensor &out,
                                            const Tensor &log_sums, bool causal)
{
    Problem p = describe(q, k, v, causal);
    c10::cuda::CUDAGuard guard(q.device());
    Tensor grad_q = new_like(q), grad_k = new_like(q), grad_v = new_like(q);
    Tensor row_dots = new_row_values(q);

    check_like(grad_out, q, "grad_out");
    check_like(out, q, "out");
    TORCH_CHECK(log_sums.sizes() == row_dots.sizes() && log_sums.scalar_type() == at::kFloat &&
                    log_sums.device() == q.device() && log_sums.is_contiguous(),
                "log_sums must be what forward returned");
    p.out = out.data_ptr();
    p.log_sums = static_cast<float *>(log_sums.data_ptr());
    Gradients grad{grad_out.data_ptr(), grad_q.data_ptr(), grad_k.data_ptr(), grad_v.data_ptr(),
                   static_cast<float *>(row_dots.data_ptr())};
    check_launch(launch_backward_queries(p, grad, c10::cuda::getCurrentCUDAStream()));
    check_launch(launch_backward_keys(p, grad, c10::cuda::getCurrentCUDAStream()));
    return {grad_q, grad_k, grad_v};
}

} // namespace

TORCH_LIBRARY(tinyattn, library)
{
    library.def("forward(Tensor q, Tensor k, Tensor v, bool causal) -> (Tensor, Tensor)");
    library.def("backward(Tensor grad_out, Tensor q, Tensor k, Tensor v, Tensor out, "
                "Tensor log_sums, bool causal) -> (Tensor, Tensor, Tensor)");
}

TORCH_LIBRARY_IMPL(tinyattn, CUDA, library)
{
    library.impl("forward", &forward);
    library.impl("backward", &backward);
}

} // namespace tinyattn
