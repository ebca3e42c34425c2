// The adapters are C headers too.
#include "normpack/openmp.h"
#include "normpack/pthreadpool.h"
