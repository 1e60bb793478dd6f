from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CUDAExtension

# As many projects do, this asks for machine code only.
FLAGS = {"cxx": [], "nvcc": ["-gencode", "arch=compute_90,code=sm_90"]}

setup(
    name="shift",
    py_modules=[],
    ext_modules=[CUDAExtension("shift", ["shift.cu"], extra_compile_args=FLAGS)],
    cmdclass={"build_ext": BuildExtension.with_options(no_python_abi_suffix=True)},
)
