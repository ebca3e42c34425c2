// As convert, but element i of row r goes to element r of row i.
#pragma once

#include "convert/kernel.h"

typedef npk_convert_kernel npk_transpose_kernel;
