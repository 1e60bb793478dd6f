"""Runs one of PyTorch's ops on the CPU, in the place of its CUDA kernel.

Undefined values are followed through the op by running it again with other bytes in their place:
whatever then changes depends on them.
"""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch._C._dynamo import eval_frame

from . import checker, pytorch_pinned
from .patching import Function
from .pytorch_precision import run_as_on_gpu
from .pytorch_twins import Twins, new_on_device

_OVERWRITERS = {"bernoulli_", "copy_", "fill_", "normal_", "random_", "uniform_", "zero_"}
_WRITTEN_UNDECLARED = {"running_mean", "running_var"}  # by batch normalisation
_MOST_REPEATS = 4  # Each tells the results of one kernel's undefined stores from the others.


def _find(name: str, overload: str) -> Any:
    return getattr(getattr(torch.ops.aten, name), overload or "default")


def _leaves(value: Any) -> list[Any]:
    if isinstance(value, list | tuple):
        return [leaf for member in value for leaf in _leaves(member)]
    return [value]


def _mapped(function: Callable[[Any], Any], value: Any) -> Any:
    if isinstance(value, list | tuple):
        members = [_mapped(function, member) for member in value]
        return members if isinstance(value, list) else tuple(members)
    return function(value)


def _is_on_device(value: Any) -> bool:
    return isinstance(value, torch.Tensor) and value.is_cuda


def _differing(first: torch.Tensor, second: torch.Tensor) -> torch.Tensor:
    """Whether each element's bytes differ. If the shapes do, all of them do."""
    if first.shape != second.shape:
        return torch.ones_like(first, dtype=torch.bool)
    sides = [torch.empty(first.shape, dtype=first.dtype).copy_(each) for each in (first, second)]
    left, right = (each.view(-1).view(torch.uint8) for each in sides)
    return (left != right).view(*first.shape, first.element_size()).any(-1)


class _Call:
    def __init__(self, op: Any, arguments: tuple[Any, ...], options: dict[str, Any]) -> None:
        self.op = op
        self.name = op._schema.name.removeprefix("aten::")
        self.parameters = {each.name: each for each in op._schema.arguments}
        self.values = dict(zip(self.parameters, arguments, strict=False)) | options
        self.twins = Twins(f"PyTorch's `{self.name}`")
        self.seed = self._draw_seed() if torch.Tag.nondeterministic_seeded in op.tags else None
        self.written: list[torch.Tensor] = []
        for name, value in self.values.items():
            parameter = self.parameters[name]
            is_written = parameter.is_write or (name in _WRITTEN_UNDECLARED and self._trains())
            is_read = not (parameter.is_out or (is_written and self.name in _OVERWRITERS))
            for tensor in filter(_is_on_device, _leaves(value)):
                if is_read:
                    self.twins.download(tensor)
                if is_written:
                    self.written.append(tensor)

    def _trains(self) -> bool:
        return bool(self.values.get("training")) or self.name.endswith("update_stats")

    def _draw_seed(self) -> int:
        """From the device's generator, so that seeding, saving and restoring that one work."""
        generator = self.values.get("generator") or torch.cuda.default_generators[0]
        offset = generator.get_offset()
        generator.set_offset(offset + 4)
        return hash((generator.initial_seed(), offset)) % 2**63

    @contextlib.contextmanager
    def _seeded(self) -> Iterator[None]:
        state = torch.default_generator.get_state()
        torch.default_generator.manual_seed(self.seed)
        try:
            yield
        finally:
            torch.default_generator.set_state(state)

    def _as_tensor(self, number: Any) -> torch.Tensor:
        """The dispatcher turns a tensor that was made of a number back into that number."""
        like = next(filter(_is_on_device, _leaves(list(self.values.values()))))
        return torch.scalar_tensor(number, dtype=torch.result_type(like, number))

    def _run(self, twins: Twins) -> tuple[Any, list[torch.Tensor]]:
        """Gives the op's result, and the twins of what it has written."""
        twin_of: dict[int, torch.Tensor] = {}

        def to_cpu(value: Any) -> Any:
            if _is_on_device(value):
                return twin_of.setdefault(id(value), twins.of(value))
            if isinstance(value, torch.device):
                return torch.device("cpu")
            return None if isinstance(value, torch.Generator) else value

        values = {name: _mapped(to_cpu, value) for name, value in self.values.items()}
        if not torch._C._should_allow_numbers_as_tensors(self.name):
            for name, value in values.items():
                is_tensor = str(self.parameters[name].type) in ("Tensor", "Optional[Tensor]")
                if is_tensor and isinstance(value, int | float | complex):
                    values[name] = self._as_tensor(value)
        with self._seeded() if self.seed is not None else contextlib.nullcontext():
            result = run_as_on_gpu(self.op, values)
        return result, [twin_of[id(tensor)] for tensor in self.written]

    def _marks_of(self, outcomes: list[Any]) -> list[Any]:
        """For each outcome, the marks of its elements; or one mark for all, which may be 0."""
        marks: list[Any] = [0] * len(outcomes)
        causes = self.twins.causes()
        for least in causes[: _MOST_REPEATS - 1] + causes[_MOST_REPEATS - 1 :][-1:]:
            try:
                others = _leaves(self._run(self.twins.changed(least)))
            except (RuntimeError, IndexError):  # An undefined value was an index or a size.
                others = []
            if len(others) != len(outcomes):
                return [causes[-1]] * len(outcomes)
            for index, (outcome, other) in enumerate(zip(outcomes, others, strict=True)):
                if isinstance(outcome, torch.Tensor):
                    marks[index] = torch.where(_differing(outcome, other), least, marks[index])
                elif repr(outcome) != repr(other):
                    marks[index] = least
        return marks

    def finish(self) -> Any:
        result, written = self._run(self.twins.changed(None))
        results = _leaves(result)
        marks = self._marks_of(results + written)
        originals = {}
        for tensor, twin, mark in zip(self.written, written, marks[len(results) :], strict=True):
            if tensor.shape != twin.shape:  # `out=` was resized
                tensor.resize_(twin.shape)
            self.twins.upload(tensor, twin, mark)
            originals[id(twin)] = tensor
        result_marks = iter(marks)

        def to_device(value: Any) -> Any:
            mark = next(result_marks)
            if id(value) in originals:
                return originals[id(value)]
            if not isinstance(value, torch.Tensor):
                if value is not None:
                    self._hand_to_host(mark)
                return value
            tensor = new_on_device(value)
            self.twins.upload(tensor, value, mark)
            return tensor

        if torch.Tag.dynamic_output_shape in self.op.tags and self._waits_for_shape():
            self._hand_to_host(0)
        return _mapped(to_device, result)

    def _waits_for_shape(self) -> bool:
        indices = [each for each in self.values.get("indices", ()) if each is not None]
        return self.name != "index" or any(each.dtype == torch.bool for each in indices)

    def _hand_to_host(self, mark: int) -> None:
        """As on a GPU, the host waits for an answer that it needs, which may be undefined."""
        answer = torch.zeros((), dtype=torch.uint8)
        on_device = new_on_device(answer)
        self.twins.upload(on_device, answer, mark)
        on_device.item()


def _is_plain_copy(target: torch.Tensor, source: Any) -> bool:
    """Whether PyTorch leaves it to `cudaMemcpyAsync`, with other ops for any conversion."""
    if not isinstance(source, torch.Tensor):
        return False
    forms = {(t.dtype, t.shape, t.stride(), t.is_conj(), t.is_neg()) for t in (target, source)}
    return target.is_cuda != source.is_cuda or (len(forms) == 1 and target.is_contiguous())


def _run_on_cpu(op: Any, arguments: tuple[Any, ...], options: dict[str, Any]) -> Any:
    if op is torch.ops.aten.copy_.default and _is_plain_copy(*arguments[:2]):
        if any(arguments[2:]):  # non_blocking
            for side in arguments[:2]:
                pytorch_pinned.hold(side)
        return op._op_dk(torch.DispatchKey.CompositeExplicitAutograd, *arguments, **options)
    checker.host_work("PyTorch", op._schema.name)
    try:
        return _Call(op, arguments, options).finish()
    except NotImplementedError as error:
        checker.incomplete(
            f"PyTorch's `{op._schema.name}` has no PTX, and cannot run on the CPU either",
            help="for the check, compute this step with other ops",
            note=str(error).partition(". ")[0],
        )
        raise


def _hidden_from_compiler(function: Function) -> Function:
    skip = eval_frame._FrameAction.SKIP
    eval_frame.set_code_exec_strategy(function.__code__, eval_frame._FrameExecStrategy(skip, skip))
    return function


def on_cpu(name: str, overload: str) -> Function:
    """A kernel for the op of that name."""

    def kernel(*arguments: Any, **options: Any) -> Any:
        with torch._C.DisableTorchFunction(), torch._C._DisableAutocast(), torch.no_grad():
            return _run_on_cpu(_find(name, overload), arguments, options)

    return _hidden_from_compiler(kernel)


def decomposed(name: str, overload: str) -> Function:
    """A kernel that calls the simpler ops of which that one consists."""

    def kernel(*arguments: Any, **options: Any) -> Any:
        composite = torch.DispatchKey.CompositeImplicitAutograd
        return _find(name, overload)._op_dk(composite, *arguments, **options)

    return _hidden_from_compiler(kernel)
