/* Keeps the memory that the process holds close to the memory that it uses. */
#ifndef SERVER_HEAP_H
#define SERVER_HEAP_H

#include <stddef.h>

/* Call it before any thread starts. */
void heap_configure(size_t memory_budget);

/* Gives all free pages back to the system. Other threads' allocations may wait meanwhile. */
void heap_trim(void);

#endif
