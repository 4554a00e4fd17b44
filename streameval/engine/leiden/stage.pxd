cimport cython

from streameval.engine.containers cimport records
from streameval.engine.clusters.closeness cimport Closeness
from streameval.engine.containers.heap cimport Heap
from streameval.engine.leiden.agenda cimport Agenda
from streameval.engine.leiden.links cimport Links
from streameval.engine.leiden.moves cimport Moves
from streameval.engine.leiden.parts cimport Parts
from streameval.engine.leiden.review cimport Review
from streameval.engine.containers.sums cimport ExactSums
from streameval.engine.scores.tallies cimport Tallies
from streameval.engine.graph.vertices cimport Vertices

cdef double _share(double change, double whole) noexcept


cdef class ByModularity(Closeness):
    cdef Vertices _vertices
    cdef Tallies _tallies
    cdef Agenda _agenda
    cdef Parts _parts
    cdef Moves _moves
    cdef Review _review
    cdef ExactSums _strength
    cdef Heap _touched
    cdef unsigned char[::1] _is_opposed

    cdef void reserve_vertices(self, Py_ssize_t capacity)
    cdef void prefetch(self, int vertex) noexcept
    @cython.locals(inside=cython.bint)
    cdef void reweighed(self, int edge, double before)
    cdef void conclude(self, double rescaled)
    cdef void settle(self)
    cdef object state(self, places)
    @cython.locals(vertex=cython.int)
    cdef void restore(self, state)
    cdef inline void _touch(self, int vertex, double before, double after, bint inside)
    @cython.locals(changed=cython.double, halves=cython.double)
    cdef inline void _take_changes(self, double factor)
    cdef inline void _update(self, int vertex, double strength, double change)
