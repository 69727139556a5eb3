weir_module(mpi PACKAGES ompi-c)
