#include "normpack.h"
#include "normpack/config.h"

const char* npk_version(void) { return NPK_VERSION; }

const char* npk_status_string(npk_status status) {
  switch (status) {
    case NPK_OK:
      return "success";
    case NPK_ERROR_NULL_POINTER:
      return "a required pointer is NULL";
    case NPK_ERROR_TYPE:
      return "this call does not take that element type";
    case NPK_ERROR_TOO_LARGE:
      return "the tensor's extent overflows size_t, or the window is past its limit";
    case NPK_ERROR_STRIDE:
      return "the strides make output rows overlap each other";
    case NPK_ERROR_OVERLAP:
      return "an output overlaps another buffer, and the call is not in place";
    case NPK_ERROR_PARAMETER:
      return "a parameter is not finite or is out of range";
    case NPK_ERROR_OPTIONS:
      return "the options struct did not start from its _INIT macro";
    case NPK_ERROR_ISA:
      return "the instruction set's name is unknown here, or other kernels are already selected";
  }
  return "unknown status";
}
