cpdef dict graph_state(Pipeline pipeline, Ledger ledger, bint with_partition)

@cython.locals(
    sources=cython.int[::1], targets=cython.int[::1], amounts=cython.double[::1],
    times=cython.double[::1], keys=list, row=cython.Py_ssize_t,
)
cpdef void restore_graph(Pipeline pipeline, Ledger ledger, state, bint windowed)
