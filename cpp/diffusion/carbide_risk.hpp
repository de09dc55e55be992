#pragma once

#include <algorithm>

#include "diffusion/schedule.hpp"

namespace casehard {

// How far a carbon level rises above Acm at the current temperature, and for how long.
struct Excess {
  double peak = -1;    // negative while the level stays below Acm
  double seconds = 0;  // at or above Acm

  // `excess` moves linearly over `span` seconds.
  void add(const Ramp& excess, double span) {
    constexpr double kAtAcm = -0.002;  // a saturated surface wavers by this much
    peak = std::max(peak, excess.highest());
    if (excess.lowest() >= kAtAcm) {
      seconds += span;
    } else if (excess.highest() > kAtAcm) {
      seconds += span * (excess.highest() - kAtAcm) / (excess.highest() - excess.lowest());
    }
  }
};

struct CarbideRisk {
  Excess potential, surface;

  // One step: `part` gives the fractions of the leg that it covers.
  void add(const Material& material, const Leg& leg, const Ramp& part, const Ramp& richest) {
    if (leg.celsius.at(0.5) < kExchangeCelsius) return;
    const double span = (part.end - part.start) * leg.seconds;
    const Ramp acm{material.acm(leg.celsius.at(part.start)),
                   material.acm(leg.celsius.at(part.end))};
    surface.add({richest.start - acm.start, richest.end - acm.end}, span);
    if (leg.atmosphere != Atmosphere::kGas) return;
    potential.add(
        {leg.equilibrium.at(part.start) - acm.start, leg.equilibrium.at(part.end) - acm.end}, span);
  }
};

}  // namespace casehard
