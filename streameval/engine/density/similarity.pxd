cdef class BySimilarity(Closeness):
    cdef Triangles _triangles
    cdef Worklist _rewired
    cdef Stack _flips

    cdef void reserve_vertices(self, Py_ssize_t capacity)
    cdef void prefetch(self, int vertex) noexcept
    cdef void linked(self, int edge) noexcept
    cdef void unlinking(self, int edge)
    cdef void settle(self)
    cdef inline void _rewire(self, int edge, int step) noexcept
    cdef void _find_flips(self)
    cdef void _lull(self, int hub)
    cdef void _alert_hub(self, int vertex, long long slot)
    cdef void _check(self, int vertex)
    cdef bint _is_calm(self, int hub, int other, int common) except -1


cdef class ByThreshold(BySimilarity):
    cdef bint _cosine
    cdef double _bound
    cdef object _numerator, _denominator
    cdef int[::1] _doubtful

    cdef void reserve_vertices(self, Py_ssize_t capacity)
    @cython.locals(doubtful=cython.int, least_common=cython.double)
    cdef void _check(self, int vertex)
    cdef bint _is_calm(self, int hub, int other, int common) except -1
    cdef inline bint _reaches(
        self, long long common, long long degree, long long other_degree
    ) except -1
    cdef bint _reaches_exactly(self, long long above, long long below) except -1
