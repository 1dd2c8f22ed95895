"""Starts coverage in every Python process of `nox -s coverage`, which loads this file from a .pth file.

Coverage's own hook needs an environment variable, and a run does not inherit our environment.
"""

import os
import sys

import coverage


def start(**options):
    if coverage.Coverage.current():  # Python may read a .pth file twice.
        return
    measurement = coverage.Coverage(auto_data=True, **options)
    measurement.start()
    os.register_at_fork(after_in_child=lambda: _save_before_answering(measurement))


def _save_before_answering(measurement):
    """A forked run is killed as soon as it has answered, so it cannot save at exit."""
    if not (run_process := sys.modules.get("fracta_platform.runner.run_process")):
        return
    last_frame = getattr(run_process.last_frame, "__wrapped__", run_process.last_frame)

    def saving(*arguments, **options):
        frame = last_frame(*arguments, **options)
        measurement.save()
        return frame

    saving.__wrapped__ = last_frame
    run_process.last_frame = saving
