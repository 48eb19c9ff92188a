"""What running processes have used so far."""

import os
import re
import time
from contextlib import suppress
from pathlib import Path


def cpu_seconds(process: int) -> float:
    """Exact, where /proc counts in hundredths. The clock's id is that of clock_getcpuclockid."""
    return time.clock_gettime(~process << 3 | 2)


def of_group(group: int) -> tuple[float, float]:
    """The CPU seconds of a process group so far, and the largest peak RSS in it, in MiB."""
    seconds = peak_mib = 0.0
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):  # It has ended.
            if os.getpgid(int(folder.name)) != group:
                continue
            seconds += cpu_seconds(int(folder.name))
            if peak := re.search(r"VmHWM:\s*(\d+)", (folder / "status").read_text()):
                peak_mib = max(peak_mib, int(peak[1]) / 1024)
    return seconds, peak_mib
