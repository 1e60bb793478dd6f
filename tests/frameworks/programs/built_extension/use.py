"""Calls what setup.py has built, captures a graph, and calls a build that has no PTX."""

import contextlib
import ctypes

import torch


def shift(library):
    x, out = torch.ones(100, device="cuda"), torch.empty(100, device="cuda")
    ctypes.CDLL(library).shift(ctypes.c_void_p(x.data_ptr()), ctypes.c_void_p(out.data_ptr()), 100)


shift("./shift.so")
with contextlib.suppress(RuntimeError), torch.cuda.graph(torch.cuda.CUDAGraph()):
    pass
shift("./without_ptx.so")
