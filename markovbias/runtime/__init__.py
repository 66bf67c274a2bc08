"""What every layer runs on: arrays, blocks, threads, Dask, model files, safe writing and errors."""
