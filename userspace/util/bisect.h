/* SPDX-License-Identifier: GPL-2.0-only */
/* Binary search for a boundary, which bsearch() cannot give. */
#ifndef UTIL_BISECT_H
#define UTIL_BISECT_H

#include <stddef.h>

/* For how many @i below @count @holds is true. Those must all come first. */
#define COUNT_WHILE(i, count, holds)                          \
	({                                                    \
		size_t low_ = 0, high_ = (count);             \
		while (low_ < high_) {                        \
			size_t i = low_ + (high_ - low_) / 2; \
			if (holds)                            \
				low_ = (i) + 1;               \
			else                                  \
				high_ = (i);                  \
		}                                             \
		low_;                                         \
	})

#endif
