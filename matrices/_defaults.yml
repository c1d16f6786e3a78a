# What the recipes in this folder share. Add a torch here, and not in each recipe.
matrix:
  python: [3.11, 3.12]
  torch: [2.11, 2.16]
  cuda: [13.0, 13.2]
  # Each torch is built for the CUDA that it has on PyPI.
  exclude: [{torch: "<2.15", cuda: 13.2}, {torch: ">=2.15", cuda: 13.0}]
