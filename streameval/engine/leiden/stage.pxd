cdef double _share(double change, double whole) noexcept


cdef class ByModularity(Closeness):
    cdef Vertices _vertices
    cdef Tallies _tallies
    cdef Agenda _agenda
    cdef Parts _parts
    cdef Moves _moves
    cdef Review _review
    cdef ExactSums _strength
    cdef Pile _touched

    cdef void reserve_vertices(self, Py_ssize_t capacity)
    cdef void prefetch(self, int vertex) noexcept
    @cython.locals(inside=cython.bint)
    cdef void reweighed(self, int edge, double before)
    cdef void conclude(self, double rescaled)
    cdef void settle(self)
    cdef object state(self, places)
    @cython.locals(vertex=cython.int)
    cdef void restore(self, state)
    @cython.locals(vertex=cython.int)
    cdef void _start_from(self, list labels, list linked)
    cdef void _seat(self, int vertex, int part, double lead)
    cdef inline void _touch(self, int vertex, double before, double after, bint inside)
    @cython.locals(changed=cython.double, halves=cython.double)
    cdef inline void _take_changes(self, double factor)
    cdef inline void _update(self, int vertex, double strength, double change)
