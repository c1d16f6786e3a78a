# xformers' FlashAttention 3 for bfloat16 and head dimensions up to 128: forward and backward, causal
# or not, with fixed or variable lengths. The 2:4 sparsity kernels are left out too.
extends: xformers-attention.yml
name: xformers-attention-slim
label: cu{cuda_number}.torch{torch}.slim.{revision}
build:
  env:
    XFORMERS_FLASH3_DISABLE: FP16 HDIM64 HDIM96 HDIM192 HDIM256 APPENDKV LOCAL PACKGQA PAGEDKV SPLIT
    XFORMERS_SELECTIVE_BUILD: nvcc_info
verify:
  checks: checks/xformers_attention_slim.py
