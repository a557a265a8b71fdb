"""The mathematics. It needs numpy, scipy and pandas, and nothing else."""
