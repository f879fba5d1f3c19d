"""Running many jobs: on threads, in processes or on a Dask cluster, with a checkpoint on disk."""
