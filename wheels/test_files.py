"""What the built files hold, and the workflow that builds them for a release."""

import re
import zipfile

import pytest

from .tools import GCC_VERSIONS, ROOT, built_wheel, fetch, run

each_machine = pytest.mark.parametrize("machine", GCC_VERSIONS)


@each_machine
def test_the_wheel_is_small_and_keeps_to_the_stable_abi(machine):
    wheel = built_wheel(machine)
    print(f"{wheel.name}: {wheel.stat().st_size / 1e6:.2f} MB")
    assert wheel.stat().st_size < 5e6
    assert "-cp311-abi3-" in wheel.name
    assert min(map(int, re.findall(r"manylinux_2_(\d+)", wheel.name))) <= 28
    run("abi3audit", "--strict", wheel)


@each_machine
def test_the_wheel_has_every_module_with_its_types_and_no_path_of_the_builder(machine):
    package = ROOT / "pyclust"
    wanted = {"py.typed", *(str(path.relative_to(package)) for path in package.rglob("*.py"))}
    for source in package.glob("_ext/*.pyx"):
        wanted |= {f"_ext/{source.stem}.abi3.so", f"_ext/{source.stem}.pyi"}
    with zipfile.ZipFile(built_wheel(machine)) as wheel:
        assert not {f"pyclust/{name}" for name in wanted} - set(wheel.namelist())
        assert not [name for name in wheel.namelist() if bytes(ROOT) in wheel.read(name)]


def test_the_workflow_passes_actionlint():
    programs = fetch("actionlint", "shellcheck") / "bin"
    workflows = ROOT.glob(".github/workflows/*.yml")
    run(programs / "actionlint", "-shellcheck", programs / "shellcheck", *workflows)


@pytest.mark.parametrize("system", ["linux", "macos", "windows"])
def test_cibuildwheel_accepts_its_settings(system, capfd):
    run("cibuildwheel", "--print-build-identifiers", "--platform", system, "--archs", "all")
    assert "cp311-" in capfd.readouterr().out
