#include <cstdint>

__global__ void axpy_kernel(float a, const float *x, const float *y, float *out, int64_t count)
{
    int64_t i = int64_t(blockIdx.x) * blockDim.x + threadIdx.x;

    if (i < count) {
        out[i] = a * x[i] + y[i];
    }
}

cudaError_t launch_axpy(float a, const float *x, const float *y, float *out, int64_t count,
                        cudaStream_t stream)
{
    constexpr int threads = 256;

    if (count > 0) {
        axpy_kernel<<<(count + threads - 1) / threads, threads, 0, stream>>>(a, x, y, out, count);
    }
    return cudaGetLastError();
}
