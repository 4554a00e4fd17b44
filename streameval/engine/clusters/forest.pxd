cdef class Forest(Cores):
    cdef int _min_neighbors, _leaving
    cdef long long _spent
    cdef Triangles _cliques
    cdef Worklist _near, _far, _reserved

    cdef void reserve_vertices(self, Py_ssize_t capacity)
    cdef void settle(self)
    cdef void flip(self, int edge, bint close)
    cdef inline void _doubt(self, int vertex) noexcept
    cdef void _review(self, int vertex)
    cdef void _retire(self, int component, int last)
    cdef inline int _number_for(self, int founder) except -1
    cdef inline void _free_reserved(self)
    cdef inline bint _qualifies(self, int vertex) noexcept
    cdef void _promote(self, int first)
    cdef void _demote(self, int vertex)
    cdef void _join(self, int u, int v)
    cdef void _sever(self, int u, int v)
    @cython.locals(lead=cython.longlong, near_done=cython.int, far_done=cython.int, is_power_of_two=cython.bint)
    cdef void _reconnect(self, int orphan, int former_parent)
    cdef bint _graft(self, int done) except -1
    cdef void _move(self, Worklist tree)
    cdef void _dissolve(self, int u, int v)
    cdef int _best_parent(self, int vertex, int tries, Worklist excluded) noexcept
    cdef int _spread(self, Worklist walk, int vertex) noexcept
    cdef void _hang(self, int top, int parent, bint whole)
    cdef inline void _adopt(self, int child, int parent) noexcept
