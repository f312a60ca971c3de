// This fake XInput has a controller in the second slot, whose state the test sets.
#include <windows.h>

// This header must follow windows.h.
#include <xinput.h>

extern "C" {

XINPUT_STATE* fake_controller() {
  static XINPUT_STATE state{};
  return &state;
}

// NOLINTNEXTLINE(readability-identifier-naming, readability-inconsistent-declaration-parameter-name): Windows names it.
DWORD WINAPI XInputGetState(DWORD slot, XINPUT_STATE* state) {
  if (slot != 1) return ERROR_DEVICE_NOT_CONNECTED;
  *state = *fake_controller();
  return ERROR_SUCCESS;
}
}
