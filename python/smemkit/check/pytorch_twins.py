"""Copies on the CPU of the tensors that one op works on, with the same strides and overlaps."""

import copy
from typing import Any

import torch

from . import checker


def new_on_device(like: torch.Tensor) -> torch.Tensor:
    if like.layout != torch.strided:
        raise NotImplementedError("its result is sparse")
    return torch.empty_like(like, device="cuda")


def _view(buffer: torch.Tensor, tensor: torch.Tensor) -> torch.Tensor:
    """What `tensor` is in its storage, but in another storage."""
    view = torch.empty(0, dtype=tensor.dtype)
    view.set_(buffer.untyped_storage(), tensor.storage_offset(), tensor.shape, tensor.stride())
    torch._C._set_conj(view, tensor.is_conj())
    torch._C._set_neg(view, tensor.is_neg())
    return view


def _strided(tensor: torch.Tensor, host: int, marks: int | None) -> checker.Strided:
    size = tensor.element_size()
    strides = [stride * size for stride in tensor.stride()]
    return checker.Strided(tensor.data_ptr(), host, size, tensor.shape, strides, marks)


class Twins:
    def __init__(self, work_name: str) -> None:
        self._name = work_name
        self._stream = torch._C._cuda_getCurrentRawStream(0)
        # For each storage its bytes, of which only the tensors' own are filled, and their marks.
        self._bytes: dict[int, torch.Tensor] = {}
        self._marks: dict[int, torch.Tensor] = {}

    def _bytes_of(self, tensor: torch.Tensor) -> torch.Tensor:
        storage = tensor.untyped_storage()
        if storage._cdata not in self._bytes:
            self._bytes[storage._cdata] = torch.empty(storage.nbytes(), dtype=torch.uint8)
        return self._bytes[storage._cdata]

    def of(self, tensor: torch.Tensor) -> torch.Tensor:
        return _view(self._bytes_of(tensor), tensor)

    def download(self, tensor: torch.Tensor) -> None:
        if tensor.numel() == 0:
            return
        data, offset = self._bytes_of(tensor), tensor.storage_offset() * tensor.element_size()
        array = _strided(tensor, data.data_ptr() + offset, None)
        if checker.download(array, self._stream, self._name):
            return
        key = tensor.untyped_storage()._cdata
        if key not in self._marks:
            self._marks[key] = torch.zeros(len(data), dtype=torch.int32)
        array.marks = self._marks[key].data_ptr() + offset * checker.MARK_BYTES
        checker.download(array, self._stream, self._name)

    def causes(self) -> list[int]:
        """The marks of the undefined bytes, in rising order."""
        counts = [marks.bincount() for marks in self._marks.values()]
        return sorted({mark for each in counts for mark in each.nonzero().view(-1).tolist()} - {0})

    def changed(self, least_mark: int | None) -> "Twins":
        """Twins for one run of the op, with other values in the bytes of that mark or a higher."""
        if not self._marks:
            return self
        other = copy.copy(self)
        other._bytes = {key: data.clone() for key, data in self._bytes.items()}
        for key, marks in self._marks.items() if least_mark is not None else ():
            data = other._bytes[key]
            # All ones is a NaN of any float type, and a true bool.
            data.copy_(torch.where(marks >= least_mark, torch.where(data == 0, 255, 0), data))
        return other

    def upload(self, tensor: torch.Tensor, values: torch.Tensor, element_marks: Any) -> None:
        """`element_marks` is a tensor of the same shape, or one number for all."""
        if tensor.numel() == 0:
            return
        shape, strides, size = tensor.shape, tensor.stride(), tensor.element_size()
        forms = {(each.stride(), each.is_conj(), each.is_neg()) for each in (tensor, values)}
        if len(forms) > 1:
            twin = torch.empty_strided(shape, strides, dtype=tensor.dtype)
            torch._C._set_conj(twin, tensor.is_conj())
            torch._C._set_neg(twin, tensor.is_neg())
            values = twin.copy_(values)
        array = _strided(tensor, values.data_ptr(), None)
        if isinstance(element_marks, torch.Tensor) or element_marks != 0:
            byte_strides = (*array.stride_bytes, 1)
            marks = torch.empty_strided((*shape, size), byte_strides, dtype=torch.int32)
            array.marks = marks.copy_(torch.as_tensor(element_marks).unsqueeze(-1)).data_ptr()
        checker.upload(array, self._stream, self._name)
