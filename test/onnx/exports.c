// Naming the functions that check_vectors.py calls draws them out of a static library.
#include "normpack.h"

typedef void (*function)(void);

const function exports[] = {(function)npk_isa, (function)npk_softmax, (function)npk_log_softmax,
                            (function)npk_lrn, (function)npk_lrn_onnx};
