cimport cython

from streameval.engine.containers cimport records
from streameval.engine.graph.edges cimport Graph
from streameval.engine.containers.heap cimport Heap
from streameval.engine.leiden.links cimport Links
from streameval.engine.leiden.parts cimport Parts
from streameval.engine.scores.tallies cimport Tallies
from streameval.engine.graph.vertices cimport Vertices
from streameval.engine.containers.worklist cimport Worklist

cdef double _LEAST_LEAD


@cython.final
cdef class Moves:
    cdef double[::1] lead
    cdef Worklist moved
    cdef Graph _graph
    cdef Vertices _vertices
    cdef Tallies _tallies
    cdef Parts _parts
    cdef Links _links
    cdef Heap _doubtful

    cdef void reserve_vertices(self, Py_ssize_t capacity)
    cdef void weaken(self, int vertex, double weight)
    cdef void move(self, int vertex, int part)
    cdef void settle(self)
    @cython.locals(count=cython.int)
    cdef void _look(self, int vertex)
    cdef inline double _weight(self, long long slot) noexcept
