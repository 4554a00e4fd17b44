@cython.final
cdef class Membership:
    cdef int[::1] _votes
    cdef unsigned char[::1] is_shared
    cdef long long shared
    cdef Graph _graph
    cdef Cores _cores
    cdef Roster _roster
    cdef Tallies _tallies
    cdef bint _attach
    cdef Worklist touched, _unplaced
    cdef dict _polls

    cdef void reserve_vertices(self, Py_ssize_t capacity)
    cdef void rewired(self, int u, int v, int step)
    cdef void drop(self, int vertex)
    cdef void settle(self)
    cdef void _reanchor(self, int vertex)
    cdef inline void _vote(self, int vertex, int cluster, int step)
    cdef int _bordered(self, int vertex) noexcept
    @cython.locals(shared=cython.bint)
    cdef void _place(self, int vertex)
    @cython.locals(most=cython.int, second=cython.int)
    cdef int _elect(self, int vertex) except -2
    @cython.locals(poll=Poll)
    cdef Poll _poll(self, int hub)
    cdef inline void _close_poll(self, int vertex)
