// As convert from f32 to f32, but element i of row r goes to element r of row i.
#pragma once

#include "convert/kernel.h"

typedef npk_convert_kernel npk_transpose_kernel;
