#include "diffusion/schedule.hpp"

#include <algorithm>
#include <cmath>

namespace casehard {
namespace {

Leg make_leg(const Stage& stage, double from, double to, double hottest, const Material& material) {
  Leg leg{stage, {0, 0}, hottest, 0, 0};
  leg.seconds *= to - from;
  leg.celsius = {stage.celsius.at(from), stage.celsius.at(to)};
  leg.potential = {stage.potential.at(from), stage.potential.at(to)};
  const bool no_transfer = leg.atmosphere == Atmosphere::kGas ? material.beta == 0 : leg.flux == 0;
  if (leg.celsius.at(0.5) < kExchangeCelsius || no_transfer) leg.atmosphere = Atmosphere::kClosed;

  const double acm = material.acm(std::max(hottest, leg.celsius.highest()));
  if (leg.atmosphere == Atmosphere::kBoost) leg.ceiling = acm;
  if (leg.atmosphere == Atmosphere::kGas) {
    leg.equilibrium = {material.equilibrium(leg.potential.start),
                       material.equilibrium(leg.potential.end)};
    leg.ceiling = leg.equilibrium.highest();
    if (material.saturation) leg.ceiling = std::min(leg.ceiling, acm);
  }
  return leg;
}

}  // namespace

Schedule::Schedule(const Recipe& recipe, const Material& material)
    : lowest(material.alloy.C), highest(material.alloy.C) {
  legs.reserve(recipe.stages.size() + 1);
  double hottest = 0;
  const auto add = [&](const Stage& stage, double from, double to) {
    legs.push_back(make_leg(stage, from, to, hottest, material));
    const Leg& leg = legs.back();
    hottest = std::max(hottest, leg.celsius.highest());
    highest = std::max(highest, leg.ceiling);
    if (leg.atmosphere == Atmosphere::kGas) lowest = std::min(lowest, leg.equilibrium.lowest());
    seconds += leg.seconds;
  };
  for (const Stage& stage : recipe.stages) {
    if (stage.seconds == 0) continue;
    const Ramp& celsius = stage.celsius;
    if (celsius.lowest() < kExchangeCelsius && kExchangeCelsius < celsius.highest()) {
      const double crossing = (kExchangeCelsius - celsius.start) / (celsius.end - celsius.start);
      add(stage, 0, crossing);
      add(stage, crossing, 1);
    } else {
      add(stage, 0, 1);
    }
  }

  const double typical_carbon = std::min(0.6 * lowest + 0.4 * highest, lowest + 0.5);
  bool begun = false;
  for (Leg& leg : legs) {
    // The hot end of a ramp carries most of its diffusion.
    const double celsius = 0.4 * leg.celsius.lowest() + 0.6 * leg.celsius.highest();
    begun |= leg.atmosphere != Atmosphere::kClosed;
    if (begun) leg.spread = std::abs(material.diffusivity(typical_carbon, celsius)) * leg.seconds;
    spread += leg.spread;
  }
}

// A change of size A at the surface, followed by diffusion over a length L, leaves an error of
// about A (h / L)^2 on cells of size h. The skin is the length on which a full-sized change would
// leave as much.
CaseScales case_scales(const Recipe& recipe, const Material& material) {
  constexpr double kFullChange = 0.15;       // %C
  constexpr double kHarmlessChange = 0.003;  // even if the mesh missed it altogether
  constexpr double kShallowest = 1e-3;       // mm
  const Schedule schedule(recipe, material);
  const double depth = std::max(std::sqrt(schedule.spread), kShallowest);

  double skin = depth, remaining = schedule.spread, pulses = 0;
  double level = material.alloy.C, last_diffusivity = 0;
  bool was_boost = false;
  for (const Leg& leg : schedule.legs) {
    if (leg.spread == 0) continue;
    const double diffusivity = leg.spread / leg.seconds;
    const double length = std::sqrt(std::max(remaining, leg.spread));
    double change = 0;
    if (leg.atmosphere == Atmosphere::kGas) {
      change = std::abs(leg.equilibrium.at(0.5) - level);
      level = leg.equilibrium.at(0.5);
      // A new temperature shifts the balance between transfer and diffusion.
      if (last_diffusivity > 0) change += 0.1 * std::abs(std::log(diffusivity / last_diffusivity));
      change *= std::min(1.0, material.beta * length / diffusivity);
    } else if (leg.atmosphere == Atmosphere::kBoost) {
      change = 0.5;
      // Each pulse's uptake is off by (h / L)^2 of itself, and these errors add up.
      if (!was_boost) pulses += 1 / std::sqrt(leg.spread);
    } else {
      change = 0.1;
    }
    if (change > kHarmlessChange) skin = std::min(skin, length * std::sqrt(kFullChange / change));
    was_boost = leg.atmosphere == Atmosphere::kBoost;
    last_diffusivity = diffusivity;
    remaining -= leg.spread;
  }
  if (pulses > 0) skin = std::min(skin, 1.4 * std::sqrt(depth / pulses));
  return {std::max(skin, depth / 50), depth};
}

}  // namespace casehard
