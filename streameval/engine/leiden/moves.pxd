@cython.final
cdef class Moves:
    cdef Worklist moved
    cdef Graph _graph
    cdef Tallies _tallies
    cdef Parts _parts
    cdef Links _links
    cdef Heap _doubtful

    cdef void reserve_vertices(self, Py_ssize_t capacity)
    cdef inline void prefetch_around(self, int vertex) noexcept
    cdef void weaken(self, int vertex, double weight)
    cdef void move(self, int vertex, int part)
    cdef void settle(self)
    @cython.locals(count=cython.int)
    cdef void _look(self, int vertex)
    cdef inline double _weight(self, long long slot) noexcept
