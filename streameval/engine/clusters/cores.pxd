cdef class Cores:
    cdef long long[::1] _bulk
    cdef dict partition
    cdef Worklist stale, changed
    cdef Graph _graph
    cdef Vertices _vertices
    cdef IdPool components

    cdef void reserve_vertices(self, Py_ssize_t capacity)
    cdef void settle(self)
    cdef void flip(self, int edge, bint close)
    cdef void relabel(self, int vertex, int component)
    cdef void assign(self, key, name)
    cdef object name(self, int component)
    cdef void _review(self, int vertex)
    cdef void _retire(self, int component, int last)


cdef class GivenCores(Cores):
    cdef dict _component_named, _names

    cdef object name(self, int component)
    cdef void _review(self, int vertex)
    cdef void _retire(self, int component, int last)
