/* What only sysfs tells about a port. */
#pragma once

#include "collector/worker.h"

sweeper links_sweep;
sweeper gids_sweep;
