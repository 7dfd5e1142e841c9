"""Compiles a Triton kernel for a call's arguments, with no GPU."""

from typing import Any

from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource, CompilationError, compile
from triton.runtime.errors import PTXASError
from triton.runtime.jit import JITFunction, mangle_type

from . import _core
from ._records import Error


def resources(
    kernel: Any, config: Any, arguments: dict[str, Any], architecture: str
) -> dict[str, int] | None:
    """Registers and shared bytes, or None if this config does not compile."""
    if not architecture.startswith("sm_"):
        raise Error("compile=True is for NVIDIA GPUs")
    values = {**arguments, **config.all_kwargs()}
    while not isinstance(kernel, JITFunction):  # under triton.heuristics
        values |= {name: rule(values) for name, rule in kernel.values.items()}
        kernel = kernel.fn
    signature, constants, hints = {}, {}, {}
    # The hints must be those of a real launch, or it is another kernel that gets measured.
    for place, parameter in enumerate(kernel.params):
        value = values.get(parameter.name, parameter.default)
        specialised = not parameter.do_not_specialize
        if (
            parameter.is_constexpr
            or value is None
            or (specialised and type(value) is int and value == 1)
        ):
            signature[parameter.name], constants[parameter.name] = "constexpr", value
            continue
        signature[parameter.name] = parameter.annotation_type or mangle_type(value)
        number = value.data_ptr() if hasattr(value, "data_ptr") else value
        if specialised and type(number) is int and number % 16 == 0:
            hints[(place,)] = [["tt.divisibility", 16]]
    options = {key: value for key, value in config.all_kwargs().items() if key not in signature}
    target = GPUTarget("cuda", int(architecture[3:]), 32)
    try:
        compiled = compile(ASTSource(kernel, signature, constants, hints), target, options)
    except (CompilationError, PTXASError):
        return None
    return {
        "registers": _core.cubin_registers(compiled.asm["cubin"]),
        "dynamic_shared_bytes": compiled.metadata.shared,
    }
