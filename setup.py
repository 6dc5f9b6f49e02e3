"""Builds one extension per `pyclust/_ext/NAME.pyx`.

Where `NAME.hpp` stands beside it, that header is also compiled once for each wider instruction
set and linked in; `dispatch.hpp` picks among the copies at run time.
"""

import os
import platform
import re
import shutil
import sys
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

EXT = Path("pyclust/_ext")
FLAGS = ["-std=c++17", "-O3", "-g0", "-fno-math-errno", "-fno-wrapv", "-fvisibility=hidden"]
FLAGS += ["-Wno-uninitialized"]  # GCC 12 warns about its own AVX-512 header.
SANITIZERS = ["-fsanitize=address,undefined"] if os.environ.get("PYCLUST_SANITIZE") else []
if SANITIZERS:
    FLAGS += [*SANITIZERS, "-fno-sanitize-recover=all", "-O1", "-g1"]
AVX2 = ["-mavx2", "-mfma", "-mbmi", "-mbmi2", "-mpopcnt", "-ffp-contract=fast"]
AVX512 = [*AVX2, "-mavx512f", "-mavx512dq", "-mavx512bw", "-mavx512vl"]
TARGET = sysconfig.get_platform()
if sys.platform == "darwin":
    # The levels differ between processors, so a universal Python builds for one of them.
    TARGET = os.environ.setdefault("ARCHFLAGS", f"-arch {platform.machine()}").strip()
    FLAGS += ["-faligned-allocation"]  # Python may be built for a macOS too old to have it.
WIDER_LEVELS = {"avx2": AVX2, "avx512": AVX512} if TARGET.endswith(("x86_64", "amd64")) else {}


def headers_of(path: Path) -> set[Path]:
    """The project's headers that a file includes, directly or not."""
    direct = {EXT / name for name in re.findall(r'"(\w+\.hpp)"', path.read_text("utf-8"))}
    return direct.union(*map(headers_of, direct))


def spelled(flags: list[str]) -> list[str]:
    """GCC's flags as this system's compiler takes them."""
    if sys.platform != "win32":
        return flags
    return [
        flag.replace("-std=", "/std:") if "-std=" in flag else f"/clang:{flag}" for flag in flags
    ]


class BuildEveryLevel(build_ext):
    def finalize_options(self) -> None:
        super().finalize_options()
        self.parallel = self.parallel or os.cpu_count()

    def build_extensions(self) -> None:
        if sys.platform == "win32":
            # Microsoft's compiler has no vector types. Its headers and linker still serve.
            self.compiler.initialize()
            self.compiler.cc = shutil.which("clang-cl")
            if self.compiler.cc is None:
                raise SystemExit("Building pyclust on Windows needs LLVM's clang-cl on the path.")
        super().build_extensions()

    def build_extension(self, ext: Extension) -> None:
        target = Path(self.get_ext_fullpath(ext.name))
        changed = max(os.path.getmtime(path) for path in ext.sources + ext.depends)
        if not self.force and target.exists() and target.stat().st_mtime > changed:
            return
        header = EXT / f"{ext.name.rpartition('.')[2]}.hpp"
        for level, flags in WIDER_LEVELS.items() if header.exists() else ():
            source = Path(self.build_temp, f"{header.stem}_{level}.cpp")
            source.parent.mkdir(parents=True, exist_ok=True)
            source.write_text(f'#define PYCLUST_LEVEL {level}\n#include "{header.name}"\n')
            ext.extra_objects += self.compiler.compile(
                [str(source)],
                self.build_temp,
                include_dirs=[str(EXT)],
                extra_postargs=spelled(FLAGS + flags),
            )
        super().build_extension(ext)


extensions = [
    Extension(
        f"pyclust._ext.{source.stem}",
        [str(source)],
        depends=sorted(map(str, headers_of(source))),
        include_dirs=[str(EXT)],
        language="c++",
        extra_compile_args=spelled(FLAGS),
        extra_link_args=SANITIZERS,
        define_macros=[("Py_LIMITED_API", "0x030B0000")],
        py_limited_api=True,
    )
    for source in sorted(EXT.glob("*.pyx"))
]

setup(
    ext_modules=cythonize(
        extensions,
        build_dir="build/cython",
        compiler_directives={
            "language_level": 3,
            "boundscheck": False,
            "wraparound": False,
            "initializedcheck": False,
            "cdivision": True,
            "auto_pickle": False,
        },
    ),
    cmdclass={"build_ext": BuildEveryLevel},
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
