"""Whether the computer should save its battery."""

import time
from functools import lru_cache

from timemachine.system.log import record_failure

_LOW_PERCENT = 20
_ASK_EVERY_SECONDS = 60


def is_battery_low() -> bool:
    return _is_low(int(time.monotonic() // _ASK_EVERY_SECONDS))


@lru_cache(maxsize=1)
def _is_low(_minute: int) -> bool:
    import psutil  # late: the window opens sooner

    try:
        battery = psutil.sensors_battery()
    except FileNotFoundError:  # Linux, with no power supply to tell of
        return False
    except (OSError, ValueError) as error:
        record_failure("The battery could not be asked", error)
        return False
    return battery is not None and battery.power_plugged is False and battery.percent <= _LOW_PERCENT
