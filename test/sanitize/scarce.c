/* The kernels' allocator under `make sanitize`: it can be told to fail. */
#include <stdlib.h>

long allocations_left = -1; /* before the one that fails; below 0, none does */

static int fails(void) { return allocations_left >= 0 && allocations_left-- == 0; }

void *__wrap_malloc(size_t size) { return fails() ? NULL : malloc(size); }
void *__wrap_calloc(size_t count, size_t size) { return fails() ? NULL : calloc(count, size); }
void *__wrap_realloc(void *old, size_t size) { return fails() ? NULL : realloc(old, size); }
