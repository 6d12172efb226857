// Launches as bytes. Terms that are one node stay one.
#pragma once

#include "ir/Launch.h"
#include "support/Serialise.h"

#include <cereal/types/memory.hpp>
