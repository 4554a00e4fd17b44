cimport cython

from streameval.engine.cores cimport Cores
from streameval.engine.graph cimport Graph
from streameval.engine.maxtree cimport MaxTree
from streameval.engine.sums cimport ExactSums


cdef class Closeness:
    cdef Graph _graph
    cdef Cores _cores

    cdef void reserve_vertices(self, Py_ssize_t capacity)
    cdef void prefetch(self, int vertex) noexcept
    cdef void linked(self, int edge) noexcept
    cdef void reweighed(self, int edge, double before)
    cdef void unlinking(self, int edge)
    cdef void conclude(self, double rescaled)
    cdef void settle(self)
    cdef object state(self, places)
    cdef void restore(self, state)


cdef class ByWeight(Closeness):
    cdef double _min_weight
    cdef ExactSums _arcs
    cdef MaxTree _fading

    @cython.locals(close=cython.bint)
    cdef void reweighed(self, int edge, double before)
    cdef void unlinking(self, int edge)
    cdef void settle(self)
