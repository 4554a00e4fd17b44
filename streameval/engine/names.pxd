@cython.final
cdef class Names:
    cdef list keys
    cdef Vertices _home
    cdef long long[::1] _known

    cdef void settle_in(self, Vertices vertices)
    @cython.locals(entered=cython.longlong, vertex=cython.int)
    cdef inline int find(self, Vertices vertices, int place) except -2
