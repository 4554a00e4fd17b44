from streameval.engine.feeder cimport Feeder
from streameval.engine.pipeline cimport Pipeline

cdef int _ADD, _REMOVE, _SET, _ADD_NODE, _REMOVE_NODE


cdef class Front:
    cdef readonly Feeder _feeder
    cdef Pipeline _pipeline
