@cython.final
cdef class Poll:
    cdef dict _votes, _clusters_with
    cdef int _most

    @cython.locals(before=cython.int)
    cdef void vote(self, int cluster, int step)
    cdef int winner(self) except -2
