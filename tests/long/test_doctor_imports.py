"""`doctor`'s answer for this machine, against really importing others' wheels."""

import json
import os
import shutil

import pytest
from support.importing import driver_stub, failure_of, install
from support.program import DOWNLOADS, wheelmatrix
from support.published import ANY_LINUX, published_wheel
from support.tools import pypi_environment


def opening(pattern, first="pass"):
    """For a package that goes on without its CUDA library, or whose import needs a real GPU."""
    path = f"glob.glob(site.getsitepackages()[0] + '/{pattern}')[0]"
    return f"{first}\nimport ctypes, glob, site; ctypes.CDLL({path})"


# Each statement reaches the wheel's CUDA library, since many packages import without it.
FIRST = {
    "torchvision==0.26.0": "import torchvision.extension as e; assert e._has_ops()",
    "torchvision==0.23.0": "import torchvision.extension as e; assert e._has_ops()",
    "torchaudio==2.11.0": "import torchaudio",
    "torchaudio==2.8.0": "import torchaudio",
    "xformers==0.0.35": "import xformers._cpp_lib as c; assert not c._cpp_library_load_exception",
    "bitsandbytes==0.51.0": (
        "import bitsandbytes as b, ctypes\n"
        "ctypes.CDLL(b.__path__[0] + '/libbitsandbytes_cuda130.so')"
    ),
    "kvikio-cu12==26.10.0": "import kvikio",
    "cumm-cu126==0.8.2": "import cumm.tensorview",
    "cuda-bindings==13.5.0": "import cuda.bindings.driver, cuda.bindings.runtime",
    "cuda-core==1.2.2": "from cuda.core import Device",
    "nvidia-cudnn-frontend==1.32.0": "import cudnn",
    "torchao==0.17.0": (
        "import torch, torchao, glob\n"
        "for path in glob.glob(torchao.__path__[0] + '/_C*.so'): torch.ops.load_library(path)"
    ),
    "cupy-cuda13x==14.2.0": "import cupy",
    "rmm-cu13==26.10.0": "import rmm",
    "ctranslate2==4.8.5": "import ctranslate2._ext",
    "pynvjitlink-cu12==0.7.0": "import pynvjitlink.api",
    "nvidia-nvimgcodec-cu12==0.9.0.20": "from nvidia import nvimgcodec",
    "torch-memory-saver==0.0.10": opening("torch_memory*torch_cu13*.so", "import torch"),
    "autoawq-kernels==0.0.9": "import torch, awq_ext",
    "implicit==0.7.3": "import implicit.gpu._cuda",
    "cupy-cuda12x==14.2.0": "import cupy",
    "cuda-tile==1.7.0": "import cuda.tile",
    "cuequivariance-ops-torch-cu13==0.13.0": "import cuequivariance_ops_torch",
    "cupti-python==13.4.0": "from cupti import cupti",
    "jax-cuda12-plugin==0.12.0.1": "import jax_cuda12_plugin._solver",
    "jax-cuda13-plugin==0.12.0.1": "import jax_cuda13_plugin._solver",
    "torchcodec==0.11.0": "import torchcodec.decoders",
    "fbgemm-gpu-genai==1.6.0": "import torch, fbgemm_gpu.experimental.gen_ai",
    "nixl-cu13==1.5.1": "import nixl_cu13._bindings",
    "nccl4py==0.6.0": "import nccl.bindings",
    "numba-cuda==0.30.4": "from numba import cuda",
    "pynvvideocodec==2.2.4": "import PyNvVideoCodec",
    "spconv-cu126==2.3.8": "import spconv.core_cc",
    "fastsafetensors==0.5.0": "import fastsafetensors.cpp",
    "pycolmap-cuda12==4.2.1": "import pycolmap",
    "sphericart-torch==2.0.4": opening(
        "sphericart/torch/torch-2.11/lib/*cuda_stream.so", "import sphericart.torch"
    ),
    "tensorrt-cu13-bindings==11.4.0.106": "import tensorrt_bindings",
    "ucxx-cu13==0.52.0": "import ucxx",
    "lmcache==0.4.4": opening("lmcache/c_ops.*.so", "import torch"),
    "xformers==0.0.32.post2": (
        "import xformers._cpp_lib as c; assert not c._cpp_library_load_exception"
    ),
}
# Each further group was chosen after doctor had been corrected on those above it.
LATER = {
    "comfy-aimdo==0.6.0": (
        "import comfy_aimdo as a, ctypes; ctypes.CDLL(list(a.__path__)[0] + '/aimdo.so')"
    ),
    "comfy-kitchen==0.2.40": "import comfy_kitchen.backends.cuda as c; assert c._EXT_AVAILABLE",
    "cuda-cccl==1.2.1": "import cuda.compute._bindings",
    "cupy-cuda11x==13.6.0": "import cupy",
    "cvcuda-cu13==0.19.0": "import cvcuda",
    "desilofhe-cu130==1.17.0": "import desilofhe",
    "faiss-gpu-cu12==1.14.1.post1": "import faiss; faiss.StandardGpuResources",
    "instanttensor==0.2.2": "import instanttensor._C",
    "mooncake-transfer-engine==0.3.13.post1": "import mooncake.engine",
    "nvidia-nvcomp-cu13==6.0.0.12": "from nvidia import nvcomp",
    "nvmath-python==1.0.0": "import nvmath.bindings.cublas",
    "nvshmem4py-cu13==0.4.1": "import nvshmem.bindings",
    "onnxruntime-gpu==1.31.1": "import onnxruntime",
    "sgl-deep-gemm==0.2.5": "import deep_gemm",
    "tilelang==0.1.15": "import tilelang",
    "torch-c-dlpack-ext==0.1.5": opening("torch_c_dlpack_ext/*torch211-cuda.so", "import torch"),
    "torchvision==0.25.0": "import torchvision.extension as e; assert e._has_ops()",
    "vesin-torch==0.6.2": "import vesin_torch",
    "warp-lang==1.19.0": "import warp, ctypes; ctypes.CDLL(warp.__path__[0] + '/bin/warp.so')",
    "xgboost==3.4.1": "import xgboost",
}
LAST = {
    "astra-toolbox==2.5.0": "import astra",
    "bbhx-cuda12x==1.2.3": "import bbhx_backend_cuda12x.waveformbuild",
    "cuda-bench==0.3.0": "import cuda.bench; cuda.bench.State",
    "cuequivariance-ops-jax-cu13==0.13.0": opening(
        "cuequivariance_ops_jax/lib/*.so", "import cuequivariance_ops"
    ),
    "fastemriwaveforms-cuda13x==2.2.1": "from few_backend_cuda13x import pyAAK, pymatmul",
    "ffdas-core-cuda13==0.1.1": opening("ffdas_core/libffdas.so", "import ffdas_core"),
    "gbrl-gpu==1.1.9": "import gbrl; gbrl.GBRL_CPP",
    "gpu4pyscf-libxc-cuda13x==0.9.0": opening("gpu4pyscf/lib/deps/lib/libxc.so"),
    "jztree-cu13==1.1.0": "import jztree_cuda",
    "kedm-cuda13x==0.10.1": opening("kedm/_kedm.*.so"),
    "nyxus-cuda12x==0.11.0": "import nyxus.backend",
    "openmm-cuda-13==8.6.1": opening("OpenMM.libs/lib/plugins/libOpenMMCUDA.so"),
    "osqp-cu12==1.1.3": "import osqp_cuda",
    "peclet-dem-cu13==1.1.0": opening("peclet/dem/_dem.*.so"),
    "pyclesperanto-cuda==0.25.1": "import pyclesperanto_cuda",
    "pylibwholegraph-cu13==26.10.0": "import pylibwholegraph.binding.wholememory_binding",
    "pysiglib-cuda==4.0.0": opening("pysiglib_cuda/libcusig.so"),
    "qoco-cuda==0.2.2": "import qoco_cuda",
    "stringzillas-cuda==5.3.2": "import stringzillas",
    "torch-quickfps-cu130==2.1.0": "import torch_quickfps",
}
GROUPS = {"first": FIRST, "later": LATER, "last": LAST}
CASES = [
    pytest.param(requirement, statement, id=f"{name}-{requirement}")
    for name, group in GROUPS.items()
    for requirement, statement in group.items()
]


@pytest.fixture(scope="module")
def python():
    """With torch 2.11.0 for CUDA 13.0 and a numpy that Numba accepts. It is only read."""
    given = os.environ.get("TORCH_PYTHON")
    return given or pypi_environment("torch==2.11.0", "numpy<2.6", python="3.12") / "bin/python"


@pytest.mark.parametrize(("requirement", "statement"), CASES)
def test_fits_means_that_it_imports(tmp_path, python, requirement, statement):
    wheel = published_wheel(requirement, ANY_LINUX, python="3.12")
    env = driver_stub(tmp_path)
    flags = [f"--python={python}", f"--cache-dir={DOWNLOADS}", "--format=json"]
    answer = json.loads(wheelmatrix("doctor", wheel, *flags, env=env, status=None).stdout)
    failure = failure_of(install(wheel, python, tmp_path), statement, env)
    shutil.rmtree(tmp_path / "env")
    print(f"{requirement}: {failure or 'imports'}")
    assert answer["fits"] == (failure is None), (answer["problems"], answer["notes"], failure)
