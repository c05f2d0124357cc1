"""Starts or joins the one JVM that a process can have."""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Iterable
from functools import cache
from typing import Any

from dl4j_dataset._codec.releases import ReleaseName
from dl4j_dataset.bridge._error import BridgeError
from dl4j_dataset.bridge._jars import (
    ND4J_CLASS,
    ND4J_PROPERTIES,
    Classpath,
    bridge_release,
    expand,
    find_jars,
    platform_name,
    refuse_old,
    version_in,
)
from dl4j_dataset.bridge._runtime import find_runtime, import_jpype
from dl4j_dataset.errors import warn

ND4J = "org.nd4j.linalg.factory.Nd4j"

# JavaCPP's limits count the memory of the whole process, NumPy's included.
_NO_LIMITS = {"org.bytedeco.javacpp.maxbytes": "0", "org.bytedeco.javacpp.maxphysicalbytes": "0"}
_OPTIONS = (
    "-Xrs",  # Ctrl-C and the other signals stay Python's
    # Once compiled, this class lets go of an operation's arrays during the native call. A collection that another
    # thread sets off then frees them, and the process crashes. The interpreter holds on to them.
    "-XX:CompileCommand=quiet",
    "-XX:CompileCommand=exclude,org.nd4j.linalg.cpu.nativecpu.ops.NativeOpExecutioner::*",
    "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
    "-Dorg.slf4j.simpleLogger.log.org.deeplearning4j.optimize.listeners=info",
    "-Dorg.slf4j.simpleLogger.showThreadName=false",
    "-Dorg.slf4j.simpleLogger.showShortLogName=true",
)
# Each silences a warning of the Java version that brought it, and would stop an older one from starting.
_OPTIONS_SINCE = {22: "--enable-native-access=ALL-UNNAMED", 23: "--sun-misc-unsafe-memory-access=allow"}
_TOO_LATE = "A JVM cannot be changed or restarted: pass this to the first bridge.start() of a new process"

_starting = threading.Lock()
_ready = False
_forked = False


def start(
    classpath: Classpath | None = None, *, release: ReleaseName | None = None, jvm_options: Iterable[str] = ()
) -> None:
    """Join the running JVM, or start one, and load ND4J. The bridge's other functions call this if you have not.

    The jars are those of `classpath` (jars, folders of jars, or one string as for `java -cp`), else those of the
    environment variable DL4J_DATASET_CLASSPATH, else those that `dl4j-dataset java fetch` cached: of `release`, or
    the newest. `jvm_options` are as for the `java` command, such as ["-Xmx4g"].

    Calling it again is fine, but asking a running JVM for what it does not have raises BridgeError.
    """
    global _ready
    if _forked:
        raise BridgeError(
            "this process was forked from one with a JVM, which does not survive a fork. Use the bridge in the "
            'parent, or start processes with multiprocessing.get_context("spawn")'
        )
    jpype = import_jpype()
    options = [jvm_options] if isinstance(jvm_options, str) else list(jvm_options)
    for option in options:
        if not option.startswith("-") or option.startswith(("-cp", "-classpath", "--class-path", "-Djava.class.path")):
            raise BridgeError(f"{option!r} does not belong in jvm_options. Pass jars as classpath=")
    name = None if release is None else bridge_release(release)
    with _starting:
        if jpype.isJVMStarted():
            _refuse_late(classpath, name, options)
        elif _ready:
            raise BridgeError("the JVM was shut down, and cannot be restarted. Start a new process")
        else:
            added = jpype.getClassPath(env=False).split(os.pathsep)  # by jpype.addClassPath
            _launch([*find_jars(classpath, name).paths, *filter(None, added)], options)
        if not _ready:
            _load_nd4j()
            _ready = True


def ensure_started() -> None:
    if not _ready or not sys.modules["jpype"].isJVMStarted():
        start()


@cache
def java(name: str) -> Any:
    """A class of the running JVM."""
    return import_jpype().JClass(name)


def running_release() -> str | None:
    stream = _loader().getResourceAsStream(ND4J_PROPERTIES)
    return None if stream is None else version_in(bytes(stream.readAllBytes()))


def _loader() -> Any:
    return java("java.lang.ClassLoader").getSystemClassLoader()


def _launch(paths: list[str], options: list[str]) -> None:
    runtime = find_runtime()
    quiet = [option for since, option in _OPTIONS_SINCE.items() if (runtime.version or 0) >= since]
    try:
        # Of two options that clash, the later wins.
        import_jpype().startJVM(
            *_OPTIONS, *quiet, *options, jvmpath=str(runtime.library), classpath=paths, interrupt=False
        )
    except (OSError, RuntimeError) as error:
        advice = f"Check the options {options}" if options else "It must be built for the same processor as Python"
        raise BridgeError(f"the Java in {runtime.home} did not start: {error}. {advice}") from error


def _refuse_late(classpath: Classpath | None, release: str | None, options: list[str]) -> None:
    if classpath is not None:
        present = set(map(os.path.realpath, _running_classpath()))
        for path in expand(classpath):
            # A folder of jars need not itself be on the classpath.
            if path not in present and not (os.path.isdir(path) and expand([os.path.join(path, "*")])):
                raise BridgeError(f"the JVM is already running, without {path}. {_TOO_LATE}")
    if release is not None and release != (running := running_release()):
        raise BridgeError(f"the JVM is already running, with DL4J {running} and not {release}. {_TOO_LATE}")
    if options:
        given = java("java.lang.management.ManagementFactory").getRuntimeMXBean().getInputArguments()
        for option in sorted({*options} - {*map(str, given)}):
            raise BridgeError(f"the JVM is already running, without the option {option}. {_TOO_LATE}")


def _running_classpath() -> list[str]:
    from urllib.parse import unquote

    system = java("java.lang.System")
    # JPype passes a classpath that is not ASCII in a property of its own.
    both = str(system.getProperty("java.class.path", "")), unquote(str(system.getProperty("jpype.class.path", "")))
    return [path for paths in both for path in paths.split(os.pathsep) if path]


def _load_nd4j() -> None:
    if _loader().getResource(ND4J_CLASS) is None:
        raise BridgeError(
            "a JVM is already running, without DL4J's jars. Call bridge.start() before whatever started it, "
            "or add the jars to its classpath"
        )
    refuse_old(running_release())
    system = java("java.lang.System")
    names = {str(name).lower() for name in system.getProperties().stringPropertyNames()}
    unset = _NO_LIMITS.keys() - names  # a limit that the user chose stays
    for name in unset:
        system.setProperty(name, _NO_LIMITS[name])
    try:
        java(ND4J).getBackend()
    except java("java.lang.Throwable") as error:
        raise BridgeError(
            f"ND4J's native backend did not load ({_root_cause(error)}). The classpath needs nd4j-native, OpenBLAS "
            f"and JavaCPP with their jars for {platform_name()}, which `dl4j-dataset java fetch` gets"
        ) from error
    if unset == _NO_LIMITS.keys() and (limit := java("org.bytedeco.javacpp.Pointer").maxPhysicalBytes()):
        warn(
            f"ND4J was loaded before bridge.start(), so it throws OutOfMemoryError once this process, NumPy "
            f"included, holds {limit:,} bytes. Call bridge.start() first, or start the JVM with "
            + " ".join(f"-D{name}=0" for name in _NO_LIMITS)
        )


def _root_cause(error: Any) -> str:
    while error.getCause() is not None:
        error = error.getCause()
    return str(error.toString()).splitlines()[0][:300]


def _after_fork() -> None:
    global _ready, _forked
    jpype = sys.modules.get("jpype")
    if jpype is not None and jpype.isJVMStarted():
        _ready, _forked = False, True
        from jpype import config

        config.onexit = False  # it would wait for threads that the child does not have


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
