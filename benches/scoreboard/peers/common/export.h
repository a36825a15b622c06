#pragma once

#ifdef __cplusplus
#define EXPORT extern "C"
#define restrict __restrict__
#else
#define EXPORT
#endif
