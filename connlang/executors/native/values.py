"""Numbers and memory in the code being written. Each Python operator on them writes an instruction.

Whole numbers are 64 bits wide in registers. A Python number takes the type of the value that it meets,
and a scalar that meets a vector is repeated in each lane.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

if TYPE_CHECKING:
    from connlang.executors.native.code import KernelCode

Operand: TypeAlias = "LlvmValue | float"
Index: TypeAlias = "LlvmValue | int"


class LlvmType(NamedTuple):
    """An LLVM type: a vector of so many `lanes`, or a scalar if that is 0."""

    element: str
    lanes: int = 0

    def __str__(self) -> str:
        return f"<{self.lanes} x {self.element}>" if self.lanes else self.element

    @property
    def is_real(self) -> bool:
        return self.element in ("float", "double")

    @property
    def bits(self) -> int:
        return {"float": 32, "double": 64}.get(self.element) or int(self.element[1:])

    @property
    def suffix(self) -> str:
        """The type as it stands in the name of an intrinsic."""
        return (f"v{self.lanes}" if self.lanes else "") + ("f" if self.is_real else "i") + str(self.bits)


I1, I8, I32, I64, DOUBLE, ADDRESS = map(LlvmType, ("i1", "i8", "i32", "i64", "double", "ptr"))


def _operator(real: str, whole: str, swapped: bool = False) -> Callable[[LlvmValue, Operand], LlvmValue]:
    def apply(self: LlvmValue, other: Operand) -> LlvmValue:
        a, b = self.code.alike(*((other, self) if swapped else (self, other)))
        operation = real if a.type.is_real else whole
        result = LlvmType("i1", a.type.lanes) if "cmp" in operation else a.type
        return self.code.value(result, f"{operation} {a}, {b.name}")

    return apply


class LlvmValue:
    """A value of the code being written. Comparisons with NaN are false, except `differs`."""

    def __init__(self, code: KernelCode, type: LlvmType, name: str) -> None:
        self.code, self.type, self.name = code, type, name

    def __str__(self) -> str:
        return f"{self.type} {self.name}"

    def __bool__(self) -> bool:
        raise TypeError("a value is not known until the code runs: use `when` or `where`")

    __add__ = _operator("fadd", "add")
    __radd__ = _operator("fadd", "add", swapped=True)
    __sub__ = _operator("fsub", "sub")
    __rsub__ = _operator("fsub", "sub", swapped=True)
    __mul__ = _operator("fmul", "mul")
    __rmul__ = _operator("fmul", "mul", swapped=True)
    __truediv__ = _operator("fdiv", "")
    __rtruediv__ = _operator("fdiv", "", swapped=True)
    __and__ = _operator("", "and")
    __or__ = _operator("", "or")
    __lshift__ = _operator("", "shl")
    __rshift__ = _operator("", "ashr")
    __lt__ = _operator("fcmp olt", "icmp slt")
    __le__ = _operator("fcmp ole", "icmp sle")
    __gt__ = _operator("fcmp ogt", "icmp sgt")
    __ge__ = _operator("fcmp oge", "icmp sge")
    equals = _operator("fcmp oeq", "icmp eq")
    differs = _operator("fcmp une", "icmp ne")

    def __neg__(self) -> LlvmValue:
        return self.code.value(self.type, f"fneg {self}") if self.type.is_real else 0 - self

    def __invert__(self) -> LlvmValue:
        return self.equals(0)

    def __abs__(self) -> LlvmValue:
        return self.code.intrinsic("fabs", self)

    def where(self, yes: Operand, no: Operand) -> LlvmValue:
        """A choice by this flag. Between two Python numbers, it is a real one."""
        code = self.code
        if not isinstance(yes, LlvmValue) and not isinstance(no, LlvmValue):
            yes = code.cast(yes, code.real)
        a, b = code.alike(yes, no)
        kind = LlvmType(a.type.element, a.type.lanes or self.type.lanes)
        return code.value(kind, f"select {self}, {code.cast(a, kind)}, {code.cast(b, kind)}")

    def at_least(self, bound: Operand) -> LlvmValue:
        """Return the larger of this value and the bound. NaN stays NaN."""
        return (self < bound).where(bound, self)

    def at_most(self, bound: Operand) -> LlvmValue:
        """Return the smaller of this value and the bound. NaN stays NaN."""
        return (self > bound).where(bound, self)

    def times_plus(self, factor: Operand, addend: Operand) -> LlvmValue:
        """Return this value × factor + addend, rounded once where the processor can.

        No other product is fused with its sum, since LLVM's own choice would depend on the processor.
        """
        name = "fma" if self.code.processor.gives_same_bits else "fmuladd"
        return self.code.intrinsic(name, *self.code.alike(self, factor, addend))

    def bits_as(self, kind: LlvmType) -> LlvmValue:
        return self.code.value(kind, f"bitcast {self} to {kind}")

    def shuffled(self, lanes: list[int], other: LlvmValue | None = None) -> LlvmValue:
        """These lanes of this vector followed by the other."""
        picks = f"<{len(lanes)} x i32> <{', '.join(f'i32 {lane}' for lane in lanes)}>"
        second = self if other is None else other
        return self.code.value(
            LlvmType(self.type.element, len(lanes)), f"shufflevector {self}, {second}, {picks}"
        )


class Variable:
    """A value that loops and branches can change. It ends up in a register."""

    def __init__(self, code: KernelCode, kind: LlvmType, initial: Operand = 0) -> None:
        self._code, self._type, self._place = code, kind, code.place_for(kind)
        self.value = initial

    @property
    def value(self) -> LlvmValue:
        return self._code.value(self._type, f"load {self._type}, ptr {self._place}")

    @value.setter
    def value(self, new: Operand) -> None:
        self._code.write(f"store {self._code.cast(new, self._type)}, ptr {self._place}")

    def add_product(self, a: LlvmValue, b: Operand) -> None:
        self.value = a.times_plus(b, self.value)


@dataclass(frozen=True)
class VectorSlice:
    """One vector of a row: `count` units from `start`, and padding in any other lanes."""

    code: KernelCode
    start: Index
    count: int

    @property
    def units(self) -> LlvmValue:
        """The number of each lane's unit, as a real."""
        return self.code.listed(self.code.real, range(self.code.lanes)) + self.code.cast(
            self.start, self.code.real
        )

    def padded(self, vector: Operand, padding: Operand = 0.0) -> LlvmValue:
        vector = self.code.cast(vector, self.code.vector)
        if self.count == self.code.lanes:
            return vector
        used = self.code.listed(I1, [lane < self.count for lane in range(self.code.lanes)])
        return used.where(vector, padding)


@dataclass(frozen=True)
class Pointer:
    """An array: `[index]` is a scalar and `[span]` a vector, which is always stored with 0 as its padding."""

    code: KernelCode
    type: LlvmType
    base: str
    offset: int = 0

    def __add__(self, index: Index) -> Pointer:
        if isinstance(index, LlvmValue):
            moved = self.code.value(ADDRESS, f"getelementptr {self.type}, ptr {self.base}, {index}")
            return Pointer(self.code, self.type, moved.name, self.offset)
        return Pointer(self.code, self.type, self.base, self.offset + index)

    @property
    def address(self) -> LlvmValue:
        if not self.offset:
            return LlvmValue(self.code, ADDRESS, self.base)
        return self.code.value(ADDRESS, f"getelementptr {self.type}, ptr {self.base}, i64 {self.offset}")

    def holding(self, kind: LlvmType) -> Pointer:
        return Pointer(self.code, kind, self.address.name)

    def prefetch(self) -> None:
        """Ask for this address's line in the second-level cache. Any address will do."""
        self.code.declare("void @llvm.prefetch.p0(ptr, i32, i32, i32)")
        self.code.write(f"call void @llvm.prefetch.p0({self.address}, i32 0, i32 2, i32 1)")

    def fill(self, size: int, number: Operand) -> None:
        for span in self.code.spans(size):
            self[span] = number

    def copy_from(self, source: Pointer, size: int) -> None:
        for span in self.code.spans(size):
            self[span] = source[span]

    def put(self, span: VectorSlice, new: LlvmValue) -> None:
        """Store a vector's units, and leave what lies after them as it is."""
        whole = VectorSlice(self.code, span.start, self.code.lanes)
        self[whole] = span.padded(new, self[whole])

    def _place(self, at: Index | VectorSlice) -> tuple[LlvmType, str]:
        kind, index = (self.code.vector, at.start) if isinstance(at, VectorSlice) else (self.type, at)
        return kind, f"{(self + index).address}, align {self.type.bits // 8}"

    def __getitem__(self, at: Index | VectorSlice) -> LlvmValue:
        kind, place = self._place(at)
        loaded = self.code.value(kind, f"load {kind}, {place}")
        return loaded if kind.is_real else self.code.cast(loaded, I64)

    def __setitem__(self, at: Index | VectorSlice, new: Operand) -> None:
        kind, place = self._place(at)
        self.code.write(
            f"store {at.padded(new) if isinstance(at, VectorSlice) else self.code.cast(new, kind)}, {place}"
        )


@dataclass(frozen=True)
class MemoryRows:
    """Rows of `size` numbers, `stride` apart: a value at each tick, or a matrix of `count` rows."""

    first: Pointer
    size: int
    stride: Index
    count: int = 0

    def __getitem__(self, row: Index) -> Pointer:
        return self.first + row * self.stride

    def starting(self, row: Index) -> MemoryRows:
        return MemoryRows(self[row], self.size, self.stride)
