cmake_minimum_required(VERSION 3.20)
project(gr-naelgr NONE)

# Installs beside GNU Radio, for the Python that imports it. That Python also needs the libraries
# in pyproject.toml: see docs/install.md.
set(Python3_FIND_UNVERSIONED_NAMES FIRST)
find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)

execute_process(
    COMMAND ${Python3_EXECUTABLE} -c "
import pathlib, site, sys
prefix = pathlib.Path(sys.argv[1])
usual = 'lib/python%d.%d/site-packages' % sys.version_info[:2]
searched = [p for p in map(pathlib.Path, site.getsitepackages()) if prefix / 'lib' in p.parents]
print(searched[0].relative_to(prefix) if searched else usual, end='')" ${CMAKE_INSTALL_PREFIX}
    OUTPUT_VARIABLE searched_python_dir)
if(NOT GR_PYTHON_DIR)
    set(GR_PYTHON_DIR ${searched_python_dir})
endif()
set(package_dir ${GR_PYTHON_DIR}/gnuradio/naelgr)

execute_process(
    COMMAND ${Python3_EXECUTABLE} -c "import gnuradio.gr, numba, onnxruntime, pyfftw, sigmf, torch"
    RESULT_VARIABLE imports_failed OUTPUT_QUIET ERROR_QUIET)
if(imports_failed)
    message(WARNING "${Python3_EXECUTABLE} lacks GNU Radio or a library that gr-naelgr needs. "
        "Run scripts/setup, then configure with -DPython3_EXECUTABLE=${CMAKE_SOURCE_DIR}/.venv/bin/python")
endif()

# numba would keep what it compiled for an unchanged file, though the functions that it calls are new.
install(CODE "file(GLOB_RECURSE stale \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${package_dir}/*.nb[ic]\")
    if(stale)
        file(REMOVE \${stale})
    endif()")
install(DIRECTORY python/naelgr/ DESTINATION ${package_dir} FILES_MATCHING PATTERN "*.py" PATTERN "*.html"
    PATTERN "*.js" PATTERN "__pycache__" EXCLUDE PATTERN "grc" EXCLUDE PATTERN "models" EXCLUDE
    PATTERN "examples" EXCLUDE)
install(DIRECTORY grc models DESTINATION ${package_dir})
install(DIRECTORY examples DESTINATION ${package_dir} FILES_MATCHING PATTERN "*.grc")
install(DIRECTORY grc/ DESTINATION share/gnuradio/grc/blocks)
install(FILES MANIFEST.yml DESTINATION share/gnuradio/manifests/naelgr)
install(DIRECTORY examples/ DESTINATION share/gnuradio/examples/naelgr FILES_MATCHING PATTERN "*.grc")

# The commands find the package from their own place, so that any prefix works.
function(install_command name module)
    file(CONFIGURE OUTPUT ${CMAKE_BINARY_DIR}/bin/${name} @ONLY CONTENT [[#!@Python3_EXECUTABLE@
import os
import sys

packages = os.path.join(os.path.dirname(os.path.realpath(__file__)), "..", "@GR_PYTHON_DIR@")
sys.path.insert(0, packages)
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [packages, os.environ.get("PYTHONPATH")]))

from gnuradio.naelgr.cli.@module@ import main

if __name__ == "__main__":
    sys.exit(main())
]])
    install(PROGRAMS ${CMAKE_BINARY_DIR}/bin/${name} DESTINATION bin)
endfunction()
install_command(naelgr main)
install_command(intercept_n210.py intercept)
