// Weft: write an array program once; it is fused and run on a device. docs/language.md is the manual.
#pragma once

#include "weft/array.hpp"
#include "weft/buffer.hpp"
#include "weft/checks.hpp"
#include "weft/device.hpp"
#include "weft/elementwise.hpp"
#include "weft/error.hpp"
#include "weft/iterate.hpp"
#include "weft/library.hpp"
#include "weft/program.hpp"
#include "weft/random.hpp"
#include "weft/reduce.hpp"
#include "weft/run.hpp"
#include "weft/scan.hpp"
#include "weft/sort.hpp"
#include "weft/stencil.hpp"
#include "weft/views.hpp"
