/* Compiles a function once for each width of vector, and picks one when the program starts. */
#pragma once

#ifdef __x86_64__
#define FOR_EACH_VECTOR_WIDTH __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define FOR_EACH_VECTOR_WIDTH
#endif
