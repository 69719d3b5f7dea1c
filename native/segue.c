/* The kernel is one translation unit, so that all but the calls in segue.h stay static. Each part uses only
 * the parts above it. */
#include <string.h>

#include "segue.h"

#include "segue_export.h"

#include "basics.c"

#include "storage.c"

#include "distance.c"

#include "library.c"

#include "paths.c"

#include "search.c"

#include "diary.c"

#include "history.c"

#include "taste.c"

#include "filter.c"

#include "pool.c"

#include "radio.c"
