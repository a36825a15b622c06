// What every workload is written in: the common subset of C and C++, and loop macros.
//
// A loop's body is a POINT function, whose first parameters are the loop's variables. Each
// toolchain's `loops.h` defines `idx`, POINT, UNROLL and these, in which a range is two numbers:
//
//   EACH_1(point, range, arguments...), EACH_2(point, range, range, ...), EACH_3
//   SUM_1(total, point, range, arguments...)           sets `total` to the sum of the results
//   MIN_2(least, point, range, range, arguments...)    and `least` to the least
//   SUM_3(total, point, range, range, range, ...)      does not wait for a device, so the sum is
//                                                      RESULT(total), until the next reduction
//
// All else runs on the host, which may not touch the arrays.
#pragma once

#include <math.h>
#include <stdint.h>

#include "export.h"
#include "loops.h"

// Runs `steps` steps, and returns the last one's scalar or zero. A device may still be busy.
#define WORKLOAD(name) EXPORT double name(void *const *arrays, const long *sizes, long steps)
