@cython.final
cdef class Inspector:
    cdef Pipeline _pipeline
    cdef Vertices _vertices
    cdef Graph _graph
    cdef Roster _roster

    cpdef list neighbors(self, key)
    @cython.locals(vertex=cython.int)
    cpdef long long first_entry(self, int cluster)
    @cython.locals(vertex=cython.int)
    cpdef object describe(self, int cluster, lasting_id)
    cpdef tuple figures(self, int cluster)
    cpdef object density(self, int cluster)
    @cython.locals(links=cython.int)
    cpdef int links_inside(self, key) except -1
    cpdef int size(self, int cluster) except -1
    cdef Contingency _contingency(self)
    cdef int _number(self, key) except -1
    @cython.locals(vertex=cython.int)
    cdef list _in_entry_order(self, list vertices)
    @cython.locals(core=cython.int)
    cdef list _shared_by(self, list cores)
    cdef bint _touches_several_clusters(self, int vertex) noexcept
