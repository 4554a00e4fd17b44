cimport cython

from streameval.engine.clusters.closeness cimport Closeness
from streameval.engine.density.weight cimport ByWeight
from streameval.engine.clusters.cores cimport Cores, GivenCores
from streameval.engine.clusters.forest cimport Forest
from streameval.engine.graph.edges cimport Graph
from streameval.engine.journal cimport Journal
from streameval.engine.leiden.stage cimport ByModularity
from streameval.engine.clusters.membership cimport Membership
from streameval.engine.density.nearest cimport ByRank
from streameval.engine.scores.roster cimport Roster
from streameval.engine.density.similarity cimport ByThreshold
from streameval.engine.containers.sums cimport ExactSums
from streameval.engine.scores.tallies cimport Tallies
from streameval.engine.graph.triangles cimport Triangles
from streameval.engine.graph.vertices cimport Vertices


@cython.final
cdef class Pipeline:
    cdef Vertices vertices
    cdef Graph graph
    cdef ExactSums arcs
    cdef Closeness closeness
    cdef Cores cores
    cdef Membership membership
    cdef Roster roster
    cdef Tallies tallies
    cdef Journal journal
    cdef public int unfinished
    cdef long long version, _settled_version
    cdef Py_ssize_t _edge_capacity

    cdef int enter(self, key) except -1
    cdef void assign(self, key, label)
    cdef void regroup(self, key, group)
    cdef void release(self, int vertex)
    cdef int find(self, source, target) except -2
    cdef int connect(self, source, target) except -1
    cdef void reweighed(self, int edge, double before)
    cdef void conclude(self, double rescaled)
    cdef bint is_settled(self) noexcept
    cdef void settle(self)
    cdef inline int _find(self, int u, int v) noexcept
    cdef void _unlink(self, int edge)
    cdef void _choose_stages(self, rule, bint ageing)
    cdef void _reserve_vertices(self, Py_ssize_t capacity)
    cdef void _reserve_edges(self, Py_ssize_t capacity)
