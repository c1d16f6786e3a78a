"""Loads a wheel, and runs its checks, its script and upstream's tests."""

from __future__ import annotations

import contextlib
import functools
import importlib.util
import os
import runpy
import sys
import traceback
from pathlib import Path
from typing import Any, Callable, Iterator

import wheelmatrix_checks as checks
import wheelmatrix_compare as compare
import wheelmatrix_declared as declared
import wheelmatrix_files as files
import wheelmatrix_load as load
from wheelmatrix_news import Reporter
from wheelmatrix_pytest import Tally


class Harness(Reporter):
    def __init__(self) -> None:
        super().__init__()
        self.site = Path(self.request["site"])
        self.own_files = [path for path in map(self.request.get, ("checks", "script")) if path]
        self.symbols: dict[str, str] = {}

    def brief(self, error: BaseException) -> str:
        text = str(error).replace(f"{self.site}{os.sep}", "").strip()
        return text.splitlines()[0][:2000] if text else ""

    def run(self) -> None:
        try:
            self.read_checks()
            self.load_wheel()
            if self.request["run"] and not self.run_on_gpu() and self.request["checks"]:
                self.list_checks()
        except load.LoadFailure as error:
            traceback.print_exc()
            self.finish(end="done", fault=" ".join(self.brief(error).split()))
        except checks.Misuse as error:
            self.finish(end="done", misuse=f"{self.place_in_checks(error)}: {error}")

    def place_in_checks(self, error: BaseException) -> str:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f"{at.filename}:{at.lineno}" for at in frames if at.filename in self.own_files]
        return str(lines[-1] if lines else [*self.own_files, "verify"][0])

    def read_checks(self) -> None:
        """Only parses them: their top level may need a GPU."""
        for key in ("checks", "script"):
            try:
                if path := self.request[key]:
                    compile(Path(path).read_bytes(), path, "exec")
            except (OSError, SyntaxError, ValueError) as error:
                raise checks.Misuse(f"cannot read the {key}: {error}") from error

    def load_wheel(self) -> None:
        load.enter_site(self.site)
        if importlib.util.find_spec("torch"):
            self.tell(step="importing torch")
            load.import_torch()
        elif any(self.request[key] for key in ("operators", "checks")):
            raise checks.Misuse("operators and checks need torch; add it to verify.requires")
        self.tell(in_wheel=True, step="loading the wheel")
        load.load_wheel(self.request, lambda step: self.tell(step=step))

    def run_on_gpu(self) -> bool:
        """False when no GPU here can run the wheel."""
        import wheelmatrix_gpu as gpu

        self.tell(step="starting the GPU")
        try:
            devices = gpu.devices()
            self.tell(devices=devices)
            present = [device["sm"] for device in devices]
            sm = next((sm for sm in self.request["fitting"] if sm in present), None)
            if sm is None:
                return False
            gpu.use(present.index(sm))
        except gpu.Unusable as error:
            self.tell(obstacle=self.brief(error))
            return False
        self.tell(gpu=devices[present.index(sm)], step="loading the checks")
        self.watch_files()
        self.load_checks()
        self.symbols = gpu.symbols_by_name(self.request["symbols"])
        compare.independently = self.independently
        for running, run in self.steps(sm)[self.request["first"] :]:
            self.tell(running=running)
            self.tell(result=run())
            if not gpu.is_usable():
                self.finish(end="restart")
        return True

    def steps(self, sm: int) -> list[tuple[dict[str, Any], Callable[[], dict[str, Any]]]]:
        steps: list[tuple[dict[str, Any], Callable[[], dict[str, Any]]]] = [
            (
                {"name": case.name, "expects": case.kernels},
                functools.partial(self.run_case, case, sm),
            )
            for case in checks.CASES
        ]
        if self.request["script"]:
            case = checks.Case(Path(self.request["script"]).name, self.call_script, {}, [], "")
            steps.append(({"name": case.name, "upstream": True}, lambda: self.run_case(case, sm)))
        if self.request["pytest"]:
            steps.append(({"name": "upstream's tests", "upstream": True}, self.run_pytest))
        return steps

    def list_checks(self) -> None:
        """What their text shows is told first, in case that their top level needs a GPU."""
        sms = self.request["claimed"]
        spelt_out = declared.of_cases(declared.read_cases(self.request["checks"]), sms)
        self.tell(declared=spelt_out, step="listing the checks", optional=True)
        with contextlib.suppress(BaseException):
            self.load_checks()
            self.tell(declared=declared.of_cases(checks.CASES, sms))

    def load_checks(self) -> None:
        sys.path += map(os.path.dirname, self.own_files)  # for helpers beside them
        if not self.request["checks"]:
            return
        try:
            runpy.run_path(self.request["checks"], run_name="checks")
        except checks.Skipped as error:
            raise checks.Misuse("skip() belongs inside a check") from error
        except Exception as error:
            raise load.LoadFailure(f"the checks do not load: {self.explain(error)}") from error
        if not checks.CASES:
            raise checks.Misuse("no function is marked with @check")

    def watch_files(self) -> None:
        def tell(name: str, digest: str | None) -> None:
            self.tell(files={name: digest})

        ours = [str(self.site.parent), self.request["project"] or str(self.site)]
        if self.own_files:
            sys.addaudithook(files.Watcher(self.own_files, self.request["recipe"], ours, tell))

    def explain(self, error: BaseException) -> str:
        place = Path(self.place_in_checks(error)).name
        return f"{type(error).__name__}: {self.brief(error)} ({place})"

    def own_kernels(self, launched: set[str]) -> dict[str, str]:
        return {self.symbols[name]: name for name in sorted(launched) if name in self.symbols}

    def log_foreign(self, launched: set[str]) -> None:
        for name in sorted(launched - self.symbols.keys()):
            print(f"  not from the wheel: {name[:160]}")

    @contextlib.contextmanager
    def independently(self) -> Iterator[None]:
        import wheelmatrix_gpu as gpu

        with gpu.witness() as launched:
            yield
        if self.own_kernels(launched):
            raise checks.Misuse("the reference launches the wheel's kernels, so it proves nothing")

    def run_case(self, case: checks.Case, sm: int) -> dict[str, Any]:
        import wheelmatrix_gpu as gpu

        if not checks.gpu_meets(sm, case.gpus):
            return {"skipped": f"needs a GPU {case.gpus}"}
        print(f"check {case.name}")
        checks.COMPARISONS.clear()
        gpu.reset()
        with gpu.witness() as launched:
            seen = self.call(case)
            if "raised" in seen and not gpu.is_usable():
                self.finish(end="restart", result=seen)
        self.log_foreign(launched)
        return {**seen, "launched": self.own_kernels(launched), "comparisons": checks.COMPARISONS}

    def call(self, case: checks.Case) -> dict[str, Any]:
        import wheelmatrix_gpu as gpu

        try:
            case.function(**case.arguments)
            gpu.settle()
        except checks.Skipped as reason:
            return {"skipped": self.brief(reason)}
        except (Exception, SystemExit) as error:
            traceback.print_exc()
            return {"raised": self.explain(error)}
        return {}

    def call_script(self) -> None:
        sys.argv = [self.request["script"]]
        try:
            runpy.run_path(self.request["script"], run_name="__main__")
        except SystemExit as end:
            if end.code:
                raise

    def run_pytest(self) -> dict[str, Any]:
        import wheelmatrix_gpu as gpu

        if not importlib.util.find_spec("pytest"):
            raise checks.Misuse("upstream's tests need pytest; add it to verify.requires")
        tally = Tally(self.tell, gpu.witness)
        seen = tally.run(self.request["project"], self.request["pytest"])
        self.log_foreign(tally.launched)
        if "raised" not in seen and not gpu.is_usable():
            seen = {"raised": "a kernel that they launched faulted, and none of them noticed"}
        return {**seen, "launched": self.own_kernels(tally.launched)}


if __name__ == "__main__":
    Harness().main()
