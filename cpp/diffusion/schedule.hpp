#pragma once

#include <vector>

#include "diffusion/material.hpp"

namespace casehard {

// No carbon is exchanged below this temperature.
constexpr double kExchangeCelsius = 750;

enum class Atmosphere { kGas, kBoost, kClosed };

// A value that moves linearly over a stage.
struct Ramp {
  double start, end;

  double at(double fraction) const { return start + fraction * (end - start); }
  double highest() const { return start > end ? start : end; }
  double lowest() const { return start > end ? end : start; }
};

struct Stage {
  Atmosphere atmosphere;
  double seconds;
  Ramp celsius;
  Ramp potential;  // gas only
  double flux;     // boost only, in %C mm/s; infinite to drive the surface straight to Acm
};

struct Recipe {
  std::vector<Stage> stages;
};

// A stretch of a recipe on one side of kExchangeCelsius, as a given steel sees it.
struct Leg : Stage {
  Ramp equilibrium;       // the potential, corrected for the alloy
  double hottest_before;  // sets Acm: carbon stays dissolved through a cooler hold
  double ceiling;         // the most carbon that this leg can bring the surface to
  double spread;          // the integral of a typical D over the leg, in mm^2
};

struct Schedule {
  Schedule(const Recipe& recipe, const Material& material);

  std::vector<Leg> legs;
  double lowest, highest;  // carbon stays between these
  double seconds = 0;
  double spread = 0;  // from the first exchange on
};

// The lengths that a mesh has to resolve, in mm.
struct CaseScales {
  double skin;   // of the sharpest feature at the surface that still matters at the end
  double depth;  // of the whole case: the root of the integral of D over time
};

CaseScales case_scales(const Recipe& recipe, const Material& material);

}  // namespace casehard
