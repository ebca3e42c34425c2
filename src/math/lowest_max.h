// Where the search for a row's maximum starts. With -inf, a row of -inf would give -inf - -inf.
#pragma once

#include <float.h>

#define NPK_LOWEST_MAX (-FLT_MAX)
